#include "field/cuda/encoding_pass.h"

#include "field/cuda/encoder.h"
#include "field/cuda/encoding_plan.h"

namespace warpfuse::field {
namespace {

class EncodingPass final : public Pass {
 public:
  EncodingPass(const Device& device, const ModelLayout& layout, const PassKind& kind)
      : plan_(layout, device.gpu().arch(), kind),
        has_reductions_(!layout.encoding.reductions.empty()),
        kernels_(device, plan_.all_programs()),
        encoder_(device, plan_.encoder) {}

 private:
  int64_t chunk_samples() const override { return plan_.chunk_samples; }
  int64_t sums_bytes() const override { return encoder_.sums_bytes(); }
  int64_t bytes_for(int64_t n_samples, bool /*saves_features*/) const override {
    return sums_bytes() + stride(n_samples) * plan_.sample_bytes;
  }

  void run_chunk(const Stream& stream, const Parameters& params, const Batch& chunk,
                 Arena workspace) const override {
    const int64_t n_samples = chunk.input.rows();
    void* const sums = workspace.take<std::byte>(sums_bytes());
    const FeatureArguments features{workspace.take<std::byte>(stride(n_samples) * plan_.sample_bytes),
                                    stride(n_samples)};
    const auto move_rows = [&](std::string_view kernel, auto matrix) {
      const int64_t octets = round_up<int64_t>(n_samples, 16) * ceil_div<int64_t>(matrix.cols(), 8);
      kernels_[kernel].launch(stream, ceil_div<int64_t>(octets, kElementwiseThreads), kElementwiseThreads,
                              features, matrix);
    };
    const HeadArguments head = chunk.head();
    if (head.output.data != nullptr || has_reductions_)
      encoder_.encode(stream, params.encoding(chunk), features);
    if (head.output.data != nullptr) move_rows("write_features", head.output);
    if (head.target.data == nullptr) return;
    move_rows("read_gradients", head.target);
    encoder_.backward(stream, params.encoding(chunk), features, {}, chunk.d_params, chunk.d_input, sums);
  }

  static int64_t stride(int64_t n_samples) { return capacity(n_samples) + kRowPadding; }

  EncodingPlan plan_;
  bool has_reductions_;
  NamedKernels kernels_;
  CudaEncoder encoder_;
};

}  // namespace

std::unique_ptr<Pass> make_encoding_pass(const Device& device, const ModelLayout& layout,
                                         const PassKind& kind) {
  return std::make_unique<EncodingPass>(device, layout, kind);
}

}  // namespace warpfuse::field
