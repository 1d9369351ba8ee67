#include <map>

#include "field/cuda/device_levels.h"
#include "field/cuda/encoder.h"
#include "field/cuda/layered_pass.h"

namespace warpfuse::field {
namespace {

/// Straight to and from the caller's matrices, which serves if there are no operands or tangents to keep.
class DirectPass final : public Pass {
 public:
  DirectPass(const Device& device, const EncoderPlan& plan) : encoder_(device, plan) {}

 private:
  int64_t chunk_samples() const override { return EncoderPlan::kMaxChunk; }

  void run_chunk(const Stream& stream, const Parameters& params, const Batch& chunk) override {
    if (chunk.output.data != nullptr)
      return encoder_.encode(stream, params.encoding(chunk), {.plain = chunk.output});
    // The kernels have one type for features that they write and gradients that they only read.
    const MatrixView<float> d_features{.data = const_cast<float*>(chunk.target.data),
                                       .stride = {chunk.target.stride[0], chunk.target.stride[1]}};
    encoder_.backward(stream, params.encoding(chunk), {.plain = d_features}, {}, chunk.d_params,
                      chunk.d_input);
  }

  CudaEncoder encoder_;
};

class CudaEncoding final : public EncodingBackend {
 public:
  CudaEncoding(const Device& device, const EncodingLayout& layout, bool deterministic)
      : device_(device), layout_(layout), deterministic_(deterministic), levels_(device, layout) {}

  void levels_changed(const Stream& stream) override { levels_.refresh(stream); }

  void forward(const Stream& stream, const float* params, MatrixView<const float> input,
               MatrixView<float> output) override {
    run(stream, {}, params, {.input = input, .output = output});
  }

  void backward(const Stream& stream, const float* params, const BackwardCall& call) override {
    run(stream, kind_of(call), params, Batch::of(call));
  }

 private:
  void run(const Stream& stream, const PassKind& kind, const float* params, const Batch& batch) {
    require_vector_aligned("params", params);
    std::unique_ptr<Pass>& pass = passes_[kind];
    if (!pass) pass = make_pass(kind);
    pass->run(stream, {.table = params, .levels = levels_.data()}, batch);
  }

  std::unique_ptr<Pass> make_pass(const PassKind& kind) const {
    const cuda::Arch& arch = device_.gpu().arch();
    if (kind.is_second_order || !layout_.reductions.empty()) {
      return make_layered_pass(device_, LayeredPlan(layout_, deterministic_, arch, kind));
    }
    const EncodingNeeds needs{!kind.is_training, kind.param_gradient(), kind.input_gradient};
    return std::make_unique<DirectPass>(device_,
                                        EncoderPlan(layout_, {.deterministic = deterministic_}, arch, needs));
  }

  Device device_;
  const EncodingLayout& layout_;
  bool deterministic_;
  DeviceLevels levels_;
  std::map<PassKind, std::unique_ptr<Pass>> passes_;
};

}  // namespace

std::unique_ptr<EncodingBackend> make_cuda_encoding(const Device& device, const EncodingLayout& layout,
                                                    bool deterministic) {
  return std::make_unique<CudaEncoding>(device, layout, deterministic);
}

}  // namespace warpfuse::field
