#include "field/backend.h"
#include "field/cuda/chunks.h"
#include "field/cuda/encoder.h"

namespace warpfuse::field {
namespace {

class CudaEncoding final : public EncodingBackend {
 public:
  CudaEncoding(const Device& device, const EncodingLayout& layout)
      : encoder_(device, layout, Owner::kCaller) {
    encoder_.load({.features = true, .table_gradient = true, .input_gradient = true});
  }

  void forward(const Stream& stream, const float* params, MatrixView<const float> input,
               MatrixView<float> output) override {
    require_vector_aligned("params", params);
    for_each_chunk(input.rows(), CudaEncoder::kMaxChunk, [&](const Range& chunk) {
      encoder_.encode(stream, encoder_.arguments(params, chunk.of(input)), {.plain = chunk.of(output)});
    });
  }

  void backward(const Stream& stream, const float* params, const BackwardCall& call) override {
    const auto input = call.input;
    const auto d_output = call.d_output;
    float* d_params = call.d_params;
    const auto d_input = call.d_input;
    require_vector_aligned("params", params);
    require_vector_aligned("d_params", d_params);
    // The kernels have one type for features that they write and gradients that they only read.
    const MatrixView<float> gradients{const_cast<float*>(d_output.data),
                                      {d_output.rows(), d_output.cols()},
                                      {d_output.stride[0], d_output.stride[1]}};
    for_each_chunk(input.rows(), CudaEncoder::kMaxChunk, [&](const Range& chunk) {
      const EncodingArguments encoding = encoder_.arguments(params, chunk.of(input));
      const FeatureArguments d_features{.plain = chunk.of(gradients)};
      encoder_.add_table_gradient(stream, encoding, d_features, d_params, 1);
      if (d_input.data != nullptr) encoder_.input_gradient(stream, encoding, d_features, chunk.of(d_input));
    });
  }

 private:
  CudaEncoder encoder_;
};

}  // namespace

std::unique_ptr<EncodingBackend> make_cuda_encoding(const Device& device, const EncodingLayout& layout,
                                                    bool) {
  return std::make_unique<CudaEncoding>(device, layout);
}

}  // namespace warpfuse::field
