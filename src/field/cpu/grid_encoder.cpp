// A grid is worked level by level over a whole chunk, since one level fits a cache that the table does not.
// Tiles only trade their features for gradients. One thread scatters each level, in the order of the samples,
// so the gradient needs neither atomics nor copies, and is the same in every run.
#include <cstring>

#include "field/cpu/encoder.h"
#include "field/cpu/grid_level.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {
namespace {

constexpr int64_t kSlabRows = kChunkRows / 4;
static_assert(kTileRows % kCellBlock == 0 && kSlabRows % kCellBlock == 0);

template <int Features>
class GridEncoder final : public Encoder {
 public:
  GridEncoder(const Device& device, const EncodingLayout& layout)
      : layout_(layout),
        threads_(device.threads()),
        points_(device, layout.n_inputs * kChunkRows, "a grid's inputs"),
        features_(device, n_levels() * kLevelStride, "a grid's features") {
    points_.zero(Stream(device));
  }

  void begin_chunk(const EncoderChunk& chunk) override {
    const Range all{0, chunk.input.rows()};
    run_pieces(threads_, all.count, kSlabRows, [&](Range slab, int) {
      for (int dim = 0; dim < layout_.n_inputs; ++dim) {
        for (int64_t i = slab.first; i < slab.end(); ++i) points()(i, dim) = chunk.input(i, dim);
      }
    });
    const int64_t n_slabs = ceil_div(all.count, kSlabRows);
    run_tasks(threads_, n_levels() * n_slabs, [&](int64_t task, int) {
      const int64_t level = task / n_slabs;
      const Range slab = all.piece(task % n_slabs, kSlabRows);
      interpolate_level(samples(level, slab), chunk.params, features_of(level, slab.first));
    });
  }

  void forward(const EncoderChunk& /*chunk*/, Range tile, MatrixView<float> features) const override {
    for (int64_t level = 0; level < n_levels(); ++level) {
      copy_features(tile.count, features_of(level, tile.first), Features, features.data + level * Features,
                    features.stride[0]);
      // The hardware does not follow this many streams.
      const float* next = features_of(level, tile.end());
      for (int64_t i = 0; i < kTileRows * Features; i += linalg::kLineFloats)
        __builtin_prefetch(next + i, 0, 2);
    }
  }

  void backward(const EncoderChunk& chunk, Range tile, MatrixView<const float> d_features) override {
    for (int64_t level = 0; level < n_levels(); ++level) {
      copy_features(tile.count, d_features.data + level * Features, d_features.stride[0],
                    features_of(level, tile.first), Features);
    }
    if (chunk.d_input.data == nullptr) return;
    for (int dim = 0; dim < layout_.n_inputs; ++dim) write_d_input(chunk, tile, dim);
  }

  void end_backward(const EncoderChunk& chunk) override {
    run_tasks(threads_, n_levels(), [&](int64_t task, int) {
      const int64_t level = n_levels() - 1 - task;  // the slowest first
      scatter_level(samples(level, {0, chunk.input.rows()}), features_of(level, 0), chunk.d_params);
    });
  }

 private:
  // One tile more, for the last to prefetch.
  static constexpr int64_t kLevelStride = linalg::spread_stride((kChunkRows + kTileRows) * Features);

  static void copy_features(int64_t count, const float* from, int64_t from_stride, float* to,
                            int64_t to_stride) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(to + i * to_stride, from + i * from_stride, Features * sizeof(float));
  }

  int64_t n_levels() const { return std::ssize(layout_.parts[0].levels); }
  MatrixView<float> points() const { return column_major(points_.data(), kChunkRows, layout_.n_inputs); }
  LevelSamples samples(int64_t level, Range rows) const {
    return {*layout_.parts[0].grid(), layout_.parts[0].levels[level], rows.of(points())};
  }
  float* features_of(int64_t level, int64_t sample) const {
    return features_.data() + level * kLevelStride + sample * Features;
  }

  void write_d_input(const EncoderChunk& chunk, Range tile, int dim) const {
    float sums[kTileRows] = {};
    float slopes[kTileRows * Features];
    for (int64_t level = 0; level < n_levels(); ++level) {
      interpolate_level(samples(level, tile), chunk.params, slopes, dim);
      const float* d_features = features_of(level, tile.first);
      for (int64_t i = 0; i < tile.count * Features; ++i) sums[i / Features] += d_features[i] * slopes[i];
    }
    for (int64_t i = 0; i < tile.count; ++i) chunk.d_input(tile.first + i, dim) = sums[i];
  }

  const EncodingLayout& layout_;
  int threads_;
  Buffer<float> points_;
  Buffer<float> features_;  // or, once a tile is through, their gradients
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(const Device& device, const EncodingLayout& layout,
                                      const GridConfig& config) {
  switch (config.n_features_per_level) {
    case 1: return std::make_unique<GridEncoder<1>>(device, layout);
    case 2: return std::make_unique<GridEncoder<2>>(device, layout);
    case 4: return std::make_unique<GridEncoder<4>>(device, layout);
    default: return std::make_unique<GridEncoder<8>>(device, layout);
  }
}

}  // namespace warpfuse::field
