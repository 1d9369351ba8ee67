// Reading the latents of one tile, at either rate.
#pragma once

#include "texture/formulas/tokens.h"

namespace warpfuse::texture {

/// The entropy code is tANS (Duda, 2013), with this many states.
inline constexpr int kStateBits = 10;
inline constexpr int kStates = 1 << kStateBits;
inline constexpr int kMaxCodeWidth = 8;
/// The most that any tile can read, whatever its bits are. So many words of padding follow the last.
inline constexpr int kMaxTileWords = kTileCols * kTileRows * kMaxInputs * (2 * kStateBits + 1) / 32;

WARPFUSE_INLINE uint32_t low_bits(uint32_t word, int count) { return word & ~(~0U << count); }

/// They are aligned.
WARPFUSE_INLINE uint64_t eight_bytes(const unsigned char* bytes) {
#ifdef __CUDACC_RTC__
  return *reinterpret_cast<const uint64_t*>(bytes);
#else
  uint64_t value = 0;
  __builtin_memcpy(&value, bytes, sizeof(value));
  return value;
#endif
}

/// From the lowest bit of each word to the highest.
class BitCursor {
 public:
  WARPFUSE_INLINE BitCursor(const uint32_t* words, uint64_t bit)
      : words_(words + bit / 32),
        used_(static_cast<int>(bit % 32)),
        low_(words_[0]),
        high_(words_[1]),
        ahead_(words_[2]) {}

  /// The next 32.
  WARPFUSE_INLINE uint32_t peek() const {
    return static_cast<uint32_t>((uint64_t{high_} << 32 | low_) >> used_);
  }

  /// Up to 32. A word is loaded one turn before it is needed, so that nothing waits for it.
  WARPFUSE_INLINE void skip(int bits) {
    const bool moves_on = used_ + bits >= 32;
    used_ = (used_ + bits) & 31;
    low_ = moves_on ? high_ : low_;
    high_ = moves_on ? ahead_ : high_;
    if (moves_on) ahead_ = words_[next_++];
  }

  /// Up to 31.
  WARPFUSE_INLINE uint32_t take(int bits) {
    const uint32_t value = low_bits(peek(), bits);
    skip(bits);
    return value;
  }

 private:
  const uint32_t* words_;
  uint32_t next_ = 3;
  int used_;
  uint32_t low_;
  uint32_t high_;
  uint32_t ahead_;
};

/// At a fixed rate a cell's codes lie together, and the cells of a grid row by row and mip by mip.
struct FixedLayout {
  unsigned char widths[kMaxInputs] = {};
  int cell_bits[kGrids] = {};
  uint64_t first_bit[kGrids] = {};

  WARPFUSE_INLINE uint64_t bit_of(const Mip& mip, Grid grid, int x, int y) const {
    const uint32_t cell = mip.first_patch * (grid == kFine ? kPatchBlocks : 1) + y * mip.cols(grid) + x;
    return first_bit[grid] + uint64_t{cell} * cell_bits[grid];
  }
};

/// The code that stands for 0, or would.
WARPFUSE_INLINE float middle_code(int width) { return 0.5F * static_cast<float>((1 << width) - 1); }

/// A file's latents, in the memory of the device that reads them.
struct Codes {
  Shape shape;
  const uint32_t* words;
  /// In bits, and then the end of the last. Null at a fixed rate.
  const uint64_t* tile_starts;
  /// [distribution][state]: a symbol in the low bits, and above it what the next state starts with.
  const uint16_t* transitions;
  /// [class][feature]: a distribution.
  const unsigned char* choices;
  FixedLayout fixed;

  /// Calls `visit(x, y, first, latents)` with eight of a cell's latents at a time, from its `first`.
  /// `of_tokens` are the first of the transitions, which a caller may have nearer to hand.
  template <class Visit>
  WARPFUSE_INLINE void read(const Tile& tile, const uint16_t* of_tokens, Visit&& visit) const {
    if (tile_starts == nullptr) return read_fixed(tile, visit);
    if (tile.grid == kFine) return read_variable<kFine>(tile, of_tokens, visit);
    read_variable<kCoarse>(tile, of_tokens, visit);
  }

 private:
  template <class Visit>
  WARPFUSE_INLINE void read_fixed(const Tile& tile, Visit&& visit) const {
    const unsigned char* widths = fixed.widths + Shape::first_feature(tile.grid);
    tile.for_each_cell([&](int x, int y) {
      BitCursor bits(words, fixed.bit_of(tile.mip, tile.grid, x, y));
      for (int first = 0; first < shape.features_of(tile.grid); first += kOctet) {
        float latents[kOctet];
        WARPFUSE_UNROLL
        for (int i = 0; i < kOctet; ++i)
          latents[i] = static_cast<float>(bits.take(widths[first + i])) - middle_code(widths[first + i]);
        visit(x, y, first, latents);
      }
    });
  }

  /// Coarse codes are differences from the cell before.
  template <Grid Own, class Visit>
  WARPFUSE_INLINE void read_variable(const Tile& tile, const uint16_t* of_tokens, Visit&& visit) const {
    BitCursor bits(words, tile_starts[tile.index()]);
    uint32_t state = bits.take(kStateBits);
    // Returns the bits that it read, and leaves them to be skipped.
    const auto change_state = [&](uint32_t transition) {
      const uint32_t start = transition >> kSymbolBits;
      const int used = kStateBits - floor_log2(start);
      state = (start << used) - kStates + low_bits(bits.peek(), used);
      return used;
    };

    int cell_class = kTileStart;
    float latents[kOctet] = {};
    tile.for_each_cell([&](int x, int y) {
      const uint32_t of_class = transitions[class_distribution(Own, cell_class) * kStates + state];
      bits.skip(change_state(of_class));
      cell_class = static_cast<int>(of_class % kMaxSymbols);
      const unsigned char* row = choices + cell_class * kMaxInputs + Shape::first_feature(Own);
      uint64_t ahead = eight_bytes(row);
      for (int first = 0; first < shape.features_of(Own); first += kOctet) {
        const uint64_t chosen = ahead;
        if (first + kOctet < shape.features_of(Own)) ahead = eight_bytes(row + first + kOctet);
        WARPFUSE_UNROLL
        for (int i = 0; i < kOctet; ++i) {
          const uint32_t transition =
              of_tokens[static_cast<uint32_t>(chosen >> 8 * i & 255) * kStates + state];
          const int used = change_state(transition);
          const int token = static_cast<int>(transition % kMaxSymbols), plain_bits = plain_bits_of(token);
          const uint32_t rest = bits.peek() >> used;
          const auto magnitude = static_cast<float>(least_magnitude(token) + low_bits(rest, plain_bits));
          const float code = copysign(magnitude, float_from_bits(rest << (31 - plain_bits)));
          latents[i] = Own == kCoarse ? latents[i] + code : code;
          bits.skip(used + plain_bits + (token > 0 ? 1 : 0));
        }
        visit(x, y, first, latents);
      }
    });
  }
};

}  // namespace warpfuse::texture
