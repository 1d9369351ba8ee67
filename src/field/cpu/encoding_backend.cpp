#include "field/backend.h"
#include "field/cpu/encoder.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {
namespace {

/// Passes the caller's features, whose strides are any, through a contiguous tile for each thread.
class CpuEncoding final : public EncodingBackend {
 public:
  CpuEncoding(const Device& device, const EncodingLayout& layout)
      : layout_(layout),
        threads_(device.threads()),
        encoder_(make_encoder(device, layout)),
        tiles_(device, threads_ * kTileRows * layout.n_features, "an encoding's tiles") {}

  void forward(const Stream& /*stream*/, const float* params, MatrixView<const float> input,
               MatrixView<float> output) override {
    for_pieces({0, input.rows()}, kChunkRows, [&](Range rows) {
      const EncoderChunk chunk{params, rows.of(input)};
      encoder_->begin_chunk(chunk);
      run_pieces(threads_, rows.count, kTileRows, [&](Range tile, int worker) {
        encoder_->forward(chunk, tile, features(tile, worker));
        copy_matrix(features(tile, worker), tile.of(rows.of(output)));
      });
    });
  }

  void backward(const Stream& /*stream*/, const float* params, const BackwardCall& call) override {
    const auto input = call.input;
    const auto d_output = call.d_output;
    float* d_params = call.d_params;
    const auto d_input = call.d_input;
    if (layout_.n_params == 0 && d_input.data == nullptr) return;
    for_pieces({0, input.rows()}, kChunkRows, [&](Range rows) {
      const EncoderChunk chunk{params, rows.of(input), d_params, rows.of(d_input)};
      encoder_->begin_chunk(chunk);
      run_pieces(threads_, rows.count, kTileRows, [&](Range tile, int worker) {
        copy_matrix(tile.of(rows.of(d_output)), features(tile, worker));
        encoder_->backward(chunk, tile, features(tile, worker));
      });
      encoder_->end_backward(chunk);
    });
  }

 private:
  MatrixView<float> features(Range tile, int worker) const {
    return tiles_.matrix(layout_.n_features).slice(0, worker * kTileRows, tile.count);
  }

  const EncodingLayout& layout_;
  int threads_;
  std::unique_ptr<Encoder> encoder_;
  Buffer<float> tiles_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(const Device& device, const EncodingLayout& layout) {
  return std::visit(
      [&](const auto& config) -> std::unique_ptr<Encoder> {
        if constexpr (requires { make_encoder(device, layout, config); })
          return make_encoder(device, layout, config);
        throw ConfigError("this encoding is not supported");
      },
      layout.parts[0].config);
}

std::unique_ptr<EncodingBackend> make_cpu_encoding(const Device& device, const EncodingLayout& layout) {
  return std::make_unique<CpuEncoding>(device, layout);
}

}  // namespace warpfuse::field
