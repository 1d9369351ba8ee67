#include "texture/format/latents.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "io/bytes.h"
#include "runtime/cpu.h"

namespace warpfuse::texture {
namespace {

constexpr int kWidthBits = 4;
constexpr int kOrderBits = 4;

/// Has `write(bits, item)` write a run of items on each thread, and joins the runs.
template <class Write>
BitWriter in_parallel(int threads, int64_t items, const Write& write) {
  std::vector<BitWriter> runs(std::min<int64_t>(items, int64_t{4} * threads));
  cpu::parallel_for(threads, std::ssize(runs), [&](int64_t run, int /*worker*/) {
    BitWriter bits;
    for (int64_t item = items * run / std::ssize(runs); item < items * (run + 1) / std::ssize(runs); ++item)
      write(bits, static_cast<int>(item));
    runs[run] = std::move(bits);
  });
  BitWriter all;
  for (const BitWriter& run : runs) all.put(run);
  return all;
}

/// Codes::read backwards. A decoder takes symbols in the opposite order to that in which they change the
/// state.
class TileWriter {
 public:
  TileWriter(const RoundedLatents& latents, std::span<const unsigned char> classes, const EntropyModel& model)
      : latents_(latents), classes_(classes), model_(model), sources_(size_t{kDistributions} * kStates) {
    const std::vector<uint16_t> transitions = model.transitions();
    for (int i = 0; i < kDistributions; ++i) {
      const auto& states = model.distributions[i].states;
      std::exclusive_scan(states.begin(), states.end(), first_sources_[i].begin(), i * kStates);
      for (int symbol = 0; symbol < kMaxSymbols; ++symbol) first_sources_[i][symbol] -= states[symbol];
      for (int state = 0; state < kStates; ++state) {
        const Transition transition{transitions[i * kStates + state]};
        sources_[first_sources_[i][transition.symbol()] + transition.start()] =
            static_cast<uint16_t>(kStates + state);
      }
    }
  }

  void write(BitWriter& bits, const Tile& tile) const {
    std::array<Entry, size_t{kTileCols} * kTileRows * kMaxInputs> room;
    const std::span entries(room.data(), list(tile, room.data()));
    uint32_t state = kStates;
    for (size_t i = entries.size(); i-- > 0;) {
      Entry& entry = entries[i];
      const uint32_t count = model_.distributions[entry.distribution].states[entry.symbol];
      if (count == 0) throw Error("the entropy model lacks a symbol of the latents");
      const int most = kStateBits - floor_log2(count), used = state >> most < count ? most - 1 : most;
      entry.bits = entry.bits << used | (state & ((1U << used) - 1));
      entry.size += used;
      state = sources_[first_sources_[entry.distribution][entry.symbol] + (state >> used)];
    }
    bits.put(state - kStates, kStateBits);
    for (const Entry& entry : entries) bits.put(entry.bits, entry.size);
  }

 private:
  struct Entry {
    unsigned char distribution;
    unsigned char symbol;
    uint16_t size;
    uint32_t bits;
  };

  Entry* list(const Tile& tile, Entry* next) const {
    const auto add = [&](int distribution, int symbol, int size, int plain) {
      // A symbol that is certain changes nothing.
      if (size == 0 && model_.distributions[distribution].states[symbol] == kStates) return;
      *next++ = {static_cast<unsigned char>(distribution), static_cast<unsigned char>(symbol),
                 static_cast<uint16_t>(size), static_cast<uint32_t>(plain)};
    };
    int context = kTileStart;
    const int16_t* base = nullptr;
    tile.for_each_cell([&](int x, int y) {
      const Cell cell = tile.mip.cell(tile.grid, x, y);
      const int16_t* codes = &latents_.codes[latents_.shape.first_latent(cell)];
      add(class_distribution(tile.grid, context), classes_[cell.index()], 0, 0);
      context = classes_[cell.index()];
      const unsigned char* chosen = &model_.choices[context * kMaxInputs + Shape::first_feature(tile.grid)];
      for (int i = 0; i < latents_.shape.features_of(tile.grid); ++i) {
        const int code = codes[i] - (base != nullptr ? base[i] : 0);
        const int token = token_of(std::abs(code)), size = plain_bits_of(token);
        add(chosen[i], token, size + (code != 0 ? 1 : 0),
            (std::abs(code) - least_magnitude(token)) | (code < 0 ? 1 << size : 0));
      }
      if (tile.grid == kCoarse) base = codes;
    });
    return next;
  }

  const RoundedLatents& latents_;
  std::span<const unsigned char> classes_;
  const EntropyModel& model_;
  /// For each symbol and start of a state, the state whose transition that is.
  std::vector<uint16_t> sources_;
  std::array<std::array<int, kMaxSymbols>, kDistributions> first_sources_ = {};
};

/// Each is a difference from the one before, with its sign in the lowest bit.
void write_lengths(BitWriter& bits, std::vector<int> lengths) {
  std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
  for (int& length : lengths) length = length < 0 ? -2 * length - 1 : 2 * length;
  const int order =
      std::ranges::min(std::array{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, {}, [&](int candidate) {
        return std::accumulate(lengths.begin(), lengths.end(), int64_t{0}, [&](int64_t sum, int length) {
          return sum + BitWriter::number_bits(length, candidate);
        });
      });
  bits.put(order, kOrderBits);
  for (const int length : lengths) bits.put_number(length, order);
}

/// Returns the end of the last tile.
uint64_t read_tile_starts(BitReader& bits, int tiles, std::vector<uint64_t>& starts) {
  const auto order = static_cast<int>(bits.take(kOrderBits));
  uint64_t end = 0;
  for (int64_t length = 0; tiles > 0; --tiles, end += length) {
    const int64_t change = bits.take_number(order);
    length += change % 2 == 1 ? -(change + 1) / 2 : change / 2;
    if (length < kStateBits || length > int64_t{32} * kMaxTileWords)
      throw_invalid("a tile's length is impossible");
    starts.push_back(end);
  }
  return starts.emplace_back(end);
}

/// Returns the end of the last cell.
uint64_t read_fixed_layout(BitReader& bits, const Geometry& geometry, Shape shape, FixedLayout& layout) {
  uint64_t end = 0;
  for (const Grid grid : {kCoarse, kFine}) {
    for (unsigned char& width :
         std::span(layout.widths + Shape::first_feature(grid), shape.features_of(grid)))
      layout.cell_bits[grid] += width =
          static_cast<unsigned char>(bits.take(kWidthBits, 0, kMaxCodeWidth, "a width"));
    layout.first_bit[grid] = end;
    end += geometry.cells(grid) * layout.cell_bits[grid];
  }
  return end;
}

}  // namespace

Latents read_latents(BitReader& bits, const Geometry& geometry, Shape shape) {
  Latents latents;
  if (bits.take(1) == 0) latents.model = read_entropy_model(bits, shape);
  const uint64_t payload_bits = latents.model ? read_tile_starts(bits, geometry.tiles, latents.tile_starts)
                                              : read_fixed_layout(bits, geometry, shape, latents.fixed);
  const std::string_view payload = bits.rest();
  if (payload.size() != (payload_bits + 7) / 8)
    throw_invalid("the latents are not as long as their tables say");
  latents.payload_bytes = std::ssize(payload);
  latents.words.resize(payload.size() / 4 + kMaxTileWords + 2 * BitCursor::kHeldWords);
  std::ranges::copy(payload, reinterpret_cast<char*>(latents.words.data()));
  return latents;
}

BitWriter fixed_tables(std::span<const int> widths) {
  BitWriter bits;
  bits.put(1, 1);
  for (const int width : widths) bits.put(width, kWidthBits);
  return bits;
}

int64_t fixed_table_bits(Shape shape) { return 1 + kWidthBits * shape.features(); }

PackedLatents pack_fixed(const RoundedLatents& latents, std::span<const int> widths, int threads) {
  PackedLatents packed{fixed_tables(widths)};
  for (const Grid grid : {kCoarse, kFine}) {
    const auto own = widths.subspan(Shape::first_feature(grid), latents.shape.features_of(grid));
    for (const Mip& mip : std::span(latents.geometry.mip, latents.geometry.mips)) {
      packed.payload.put(in_parallel(threads, mip.rows(grid), [&](BitWriter& bits, int y) {
        for (int x = 0; x < mip.cols(grid); ++x) {
          const int16_t* code = &latents.codes[latents.shape.first_latent(mip.cell(grid, x, y))];
          for (const int width : own) bits.put(*code++ + (1 << width) / 2, width);
        }
      }));
    }
  }
  return packed;
}

PackedLatents pack_variable(const RoundedLatents& latents, std::span<const unsigned char> classes,
                            const EntropyModel& model, int threads) {
  const TileWriter writer(latents, classes, model);
  std::vector<int> lengths(latents.geometry.tiles);
  PackedLatents packed;
  packed.payload = in_parallel(threads, latents.geometry.tiles, [&](BitWriter& bits, int tile) {
    const int64_t start = bits.size();
    writer.write(bits, latents.geometry.tile(tile));
    lengths[tile] = static_cast<int>(bits.size() - start);
  });
  packed.tables.put(0, 1);
  packed.tables.put(write_entropy_model(model, latents.shape));
  write_lengths(packed.tables, std::move(lengths));
  return packed;
}

}  // namespace warpfuse::texture
