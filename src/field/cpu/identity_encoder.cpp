#include "field/cpu/encoder.h"
#include "field/formulas/identity.h"

namespace warpfuse::field {
namespace {

class IdentityEncoder final : public Encoder {
 public:
  explicit IdentityEncoder(const IdentityConfig& config) : config_(config) {}

  void forward(const EncoderChunk& chunk, Range tile, MatrixView<float> features) const override {
    const auto input = tile.of(chunk.input);
    const auto [scale, offset] = config_;
    for (int64_t i = 0; i < tile.count; ++i) {
      float* row = &features(i, 0);
      for (int64_t d = 0; d < input.cols(); ++d) row[d] = identity_feature(input(i, d), scale, offset);
    }
  }

  void backward(const EncoderChunk& chunk, Range tile, MatrixView<const float> d_features) override {
    const auto d_input = tile.of(chunk.d_input);
    const float scale = config_.scale;
    for (int64_t i = 0; i < tile.count; ++i) {
      for (int64_t d = 0; d < d_input.cols(); ++d) d_input(i, d) = d_features(i, d) * scale;
    }
  }

 private:
  IdentityConfig config_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(const Device& /*device*/, const EncodingLayout& /*layout*/,
                                      const IdentityConfig& config) {
  return std::make_unique<IdentityEncoder>(config);
}

}  // namespace warpfuse::field
