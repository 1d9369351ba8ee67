#include <algorithm>

#include "field/cpu/mlp.h"
#include "texture/cpu/filters.h"
#include "texture/decoder_backend.h"

namespace warpfuse::texture {
namespace {

/// The tiles that were read last. Any 16 x 16 of a grid's have places of their own.
class TileCache {
 public:
  explicit TileCache(const Codes& codes) : codes_(codes) {}

  /// The cell wraps around. Its latents stay valid until the next call.
  const float* latents(const Mip& mip, Grid grid, int x, int y) {
    x = wrapped_once(x, mip.cols(grid));
    y = wrapped_once(y, mip.rows(grid));
    const Tile tile{mip, grid, x / kTileCols, y / kTileRows};
    const int features = codes_.shape.features_of(grid);
    Slot& slot = slots_[grid][tile.y % kSide][tile.x % kSide];
    const auto cell_at = [&](int col, int row) {
      return &slot.latents[(row % kTileRows * kTileCols + col % kTileCols) * features];
    };
    if (slot.tile != tile.index()) {
      slot.tile = tile.index();
      slot.latents.resize(size_t{kTileCols} * kTileRows * features);
      codes_.read(tile, codes_.transitions, [&](int col, int row, int first, const float* octet) {
        std::copy_n(octet, kOctet, cell_at(col, row) + first);
      });
    }
    return cell_at(x, y);
  }

 private:
  static constexpr int kSide = 16;
  struct Slot {
    int tile = -1;
    std::vector<float> latents;
  };

  const Codes& codes_;
  Slot slots_[kGrids][kSide][kSide];
};

/// What one thread decodes with.
class Worker {
 public:
  Worker(const Device& device, const field::ModelLayout& layout, const Network& network, const Codes& codes)
      : shape_(network.shape),
        taps_(&network.params[shape_.first_tap()]),
        tiles_(codes),
        network_(device, layout),
        buffer_(device, "a strip's inputs"),
        inputs_(buffer_.reserve(shape_.inputs(), field::Order::kFirst)) {
    network_.prepare(network.params.data(), field::Order::kFirst, false);
  }

  /// The patch's x and y may be -1.
  template <class Sample>
  void decode_patch(const Patch& patch, const Finish& finish, const Region& region, Sample* texels) {
    const int left = kOrigin + kPatchSide * patch.x, top = kOrigin + kPatchSide * patch.y;
    const int first_x = std::max(left, region.x),
              end_x = std::min(left + kPatchSide, region.x + region.width);
    const int first_y = std::max(top, region.y), end_y = std::min(top + kPatchSide, region.y + region.height);
    const int first_strip = (first_y - top) / kBlockSide, last_strip = (end_y - 1 - top) / kBlockSide;
    load_nodes(patch, (first_x - left) / kBlockSide, first_strip, (end_x - 1 - left) / kBlockSide,
               last_strip);
    for (int strip = first_strip; strip <= last_strip; ++strip) {
      filter_strip(shape_, taps_, nodes_, strip, inputs_);
      const field::Columns outputs = network_.forward(inputs_, kStripTexels);
      for (int y = std::max(first_y, top + strip * kBlockSide);
           y < std::min(end_y, top + (strip + 1) * kBlockSide); ++y) {
        Sample* texel =
            texels + (int64_t{y - region.y} * region.width + first_x - region.x) * finish.channels;
        for (int x = first_x; x < end_x; ++x, texel += finish.channels) {
          const int lane =
              (x - left) / kBlockSide * kBlockTexels + place_in_block(y) * kBlockSide + place_in_block(x);
          finish_texel(finish, outputs, lane, patch.mip, x, y, texel);
        }
      }
    }
  }

  /// Up to a tile of them, each in a lane.
  void sample(const Geometry& geometry, const Finish& finish, std::span<const Place> places, float* texels) {
    for (int lane = 0; lane < std::ssize(places); ++lane) {
      const auto [x, y, mip] = brought_inside(geometry, places[lane]);
      const int across = block_of(x) & 3, down = block_of(y) & 3;
      load_nodes({geometry.mip[mip], block_of(x) >> 2, block_of(y) >> 2}, across, down, across, down);
      const float* taps = taps_ + int64_t{place_in_block(y)} * kBlockSide + place_in_block(x);
      for (int input = 0; input < shape_.inputs(); ++input) {
        float sum = 0;
        for (int corner = 0; corner < kCorners; ++corner, taps += kBlockTexels)
          sum += *taps * nodes_[(down + corner / 2) * kNodesAcross + across + corner % 2][input];
        inputs_[input].values[lane] = sum;
      }
    }
    const field::Columns outputs = network_.forward(inputs_, std::ssize(places));
    for (int lane = 0; lane < std::ssize(places); ++lane, texels += finish.channels) {
      const auto [x, y, mip] = brought_inside(geometry, places[lane]);
      finish_texel(finish, outputs, lane, geometry.mip[mip], x, y, texels);
    }
  }

 private:
  /// Those of the blocks from (left, top) to (right, bottom).
  void load_nodes(const Patch& patch, int left, int top, int right, int bottom) {
    float corners[kCorners][kCoarseFeatures];
    for (int corner = 0; corner < kCorners; ++corner)
      std::copy_n(tiles_.latents(patch.mip, kCoarse, patch.x + corner % 2, patch.y + corner / 2),
                  kCoarseFeatures, corners[corner]);
    for (int y = top; y <= bottom + 1; ++y) {
      for (int x = left; x <= right + 1; ++x) {
        fill_node(shape_, {corners[0], corners[1], corners[2], corners[3]},
                  tiles_.latents(patch.mip, kFine, kBlocksAcross * patch.x + x, kBlocksAcross * patch.y + y),
                  x, y, nodes_[y * kNodesAcross + x].data());
      }
    }
  }

  template <class Sample>
  static void finish_texel(const Finish& finish, field::Columns outputs, int lane, const Mip& mip, int x,
                           int y, Sample* texel) {
    for (int i = 0; i < finish.channels; ++i) {
      const MaskState state = i == finish.mask_channel ? mask_state(finish.mask, mip, x, y) : kBetween;
      texel[i] = finish.channel[i].sample<Sample>(outputs[i].values[lane], state);
    }
  }

  Shape shape_;
  const float* taps_;
  TileCache tiles_;
  field::Mlp network_;
  field::ColumnBuffer buffer_;
  field::Columns inputs_;
  Nodes nodes_ = {};
};

class CpuDecoder final : public DecoderBackend {
 public:
  CpuDecoder(Device device, const Contents& contents)
      : device_(std::move(device)),
        contents_(contents),
        finish_(contents.description.finish_with(contents.description.mask.data())),
        layout_(network_layout(contents.network.shape, finish_.channels)),
        codes_{.shape = contents.network.shape,
               .words = contents.latents.words.data(),
               .fixed = contents.latents.fixed},
        workers_(device_.threads()) {
    if (const auto& model = contents.latents.model) {
      transitions_ = model->transitions();
      codes_.tile_starts = contents.latents.tile_starts.data();
      codes_.transitions = transitions_.data();
      codes_.choices = model->choices.data();
    }
  }

  void decode(const Stream& /*stream*/, const Region& region, AnyTexels texels) override {
    // The tiles at the edges of a task are read by its neighbours too.
    constexpr int kTaskSide = 16;
    const Mip& mip = contents_.description.geometry.mip[region.mip];
    const int left = block_of(region.x) >> 2, right = (block_of(region.x + region.width - 1) >> 2) + 1;
    const int top = block_of(region.y) >> 2, bottom = (block_of(region.y + region.height - 1) >> 2) + 1;
    const int across = ceil_div(right - left, kTaskSide);
    field::run_tasks(device_.threads(), int64_t{across} * ceil_div(bottom - top, kTaskSide),
                     [&](int64_t task, int index) {
                       const int first_x = left + static_cast<int>(task % across) * kTaskSide;
                       const int first_y = top + static_cast<int>(task / across) * kTaskSide;
                       for (int y = first_y; y < std::min(bottom, first_y + kTaskSide); ++y) {
                         for (int x = first_x; x < std::min(right, first_x + kTaskSide); ++x)
                           std::visit(
                               [&](auto* samples) {
                                 worker(index).decode_patch({mip, x, y}, finish_, region, samples);
                               },
                               texels);
                       }
                     });
  }

  void sample(const Stream& /*stream*/, const Place* places, int64_t count, float* texels) override {
    field::run_pieces(device_.threads(), count, field::kTileRows, [&](field::Range piece, int index) {
      worker(index).sample(contents_.description.geometry, finish_,
                           std::span(places + piece.first, piece.count),
                           texels + piece.first * finish_.channels);
    });
  }

 private:
  Worker& worker(int index) {
    if (!workers_[index])
      workers_[index] = std::make_unique<Worker>(device_, layout_, contents_.network, codes_);
    return *workers_[index];
  }

  Device device_;
  const Contents& contents_;
  Finish finish_;
  field::ModelLayout layout_;
  std::vector<uint16_t> transitions_;
  Codes codes_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace

std::unique_ptr<DecoderBackend> make_cpu_decoder(const Device& device, const Contents& contents) {
  return std::make_unique<CpuDecoder>(device, contents);
}

}  // namespace warpfuse::texture
