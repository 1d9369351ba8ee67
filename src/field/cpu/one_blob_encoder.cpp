// A blob is one bin in radius, so only the bin under the input and its two neighbours are not zero.
#include "field/cpu/encoder.h"
#include "field/formulas/one_blob.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/cpu/one_blob_encoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::field::HWY_NAMESPACE {
namespace {

/// Calls `visit(sample, dim, column, value)` for each feature that can be other than zero, with its value or
/// slope.
template <bool Slopes, class Visit>
HWY_INLINE void for_touched_bins(MatrixView<const float> input, int n_bins, const Visit& visit) {
  float x[kTileRows] = {};
  int bins[kTileRows];
  float values[kTileRows];
  for (int64_t dim = 0; dim < input.cols(); ++dim) {
    for (int64_t i = 0; i < input.rows(); ++i) x[i] = input(i, dim);
    for (int tap = 0; tap < std::min(3, n_bins); ++tap) {
      for (int64_t i = 0; i < kTileRows; ++i) {
        const auto under = static_cast<uint32_t>(saturating_int(floor(x[i] * static_cast<float>(n_bins))));
        bins[i] = static_cast<int>((under + tap - 1) & (n_bins - 1));
        values[i] = Slopes ? one_blob_slope(x[i], bins[i], n_bins) : one_blob_feature(x[i], bins[i], n_bins);
      }
      for (int64_t i = 0; i < input.rows(); ++i) visit(i, dim, dim * n_bins + bins[i], values[i]);
    }
  }
}

void encode(MatrixView<const float> input, int n_bins, MatrixView<float> features) {
  for (int64_t i = 0; i < features.rows(); ++i) std::fill_n(&features(i, 0), features.cols(), 0.0F);
  for_touched_bins<false>(input, n_bins,
                          [&](int64_t i, int64_t, int64_t col, float value) { features(i, col) = value; });
}

void differentiate(MatrixView<const float> input, int n_bins, MatrixView<const float> d_features,
                   MatrixView<float> d_input) {
  for (int64_t i = 0; i < d_input.rows(); ++i) {
    for (int64_t dim = 0; dim < d_input.cols(); ++dim) d_input(i, dim) = 0;
  }
  for_touched_bins<true>(input, n_bins, [&](int64_t i, int64_t dim, int64_t col, float slope) {
    d_input(i, dim) += d_features(i, col) * slope;
  });
}

}  // namespace
}  // namespace warpfuse::field::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::field {
namespace {

HWY_EXPORT(encode);
HWY_EXPORT(differentiate);

class OneBlobEncoder final : public Encoder {
 public:
  explicit OneBlobEncoder(int n_bins) : n_bins_(n_bins) {}

  void forward(const EncoderChunk& chunk, Range tile, MatrixView<float> features) const override {
    HWY_DYNAMIC_DISPATCH(encode)(tile.of(chunk.input), n_bins_, features);
  }

  void backward(const EncoderChunk& chunk, Range tile, MatrixView<const float> d_features) override {
    HWY_DYNAMIC_DISPATCH(differentiate)(tile.of(chunk.input), n_bins_, d_features, tile.of(chunk.d_input));
  }

 private:
  int n_bins_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(const Device& /*device*/, const EncodingLayout& /*layout*/,
                                      const OneBlobConfig& config) {
  return std::make_unique<OneBlobEncoder>(config.n_bins);
}

}  // namespace warpfuse::field
#endif
