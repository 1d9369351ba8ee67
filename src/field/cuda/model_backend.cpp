#include <fmt/core.h>

#include <map>

#include "field/cuda/device_levels.h"
#include "field/cuda/fused_pass.h"
#include "field/cuda/fused_plan.h"
#include "field/cuda/layered_pass.h"
#include "field/cuda/programs.h"
#include "field/cuda/working_layout.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::field {
namespace {

class CudaModel final : public ModelBackend {
 public:
  CudaModel(const Device& device, const ModelLayout& layout, float* params)
      : device_(device), layout_(layout), levels_(device, layout.encoding) {
    params_ = {.master = params, .table = params + layout.n_network_params, .levels = levels_.data()};
    if (working_precision(layout, device.gpu().arch()) == Precision::kFp32) return;

    working_ = Buffer<uint16_t>(device, working_size(layout), "the model's 16-bit parameters");
    refresh_ = device.gpu().load(make_program("refresh_working_copy", "refresh.cu", ""));
    params_.working = working_.data();
    params_.table = working_.data() + describe_working_copy(layout, nullptr).tables;
    const Stream stream(device);
    working_.zero(stream);
    stream.synchronize();
  }

  void params_changed(const Stream& stream) override {
    if (!refresh_) return;
    refresh_.launch(stream, ceil_div(layout_.n_params(), kParamsPerBlock), kParamThreads, params_.master,
                    working_copy());
  }

  WorkingCopy working_copy() const override { return describe_working_copy(layout_, working_.data()); }
  void levels_changed(const Stream& stream) override { levels_.refresh(stream); }
  void set_method(Method method) override { method_ = method; }

  void infer(const Stream& stream, MatrixView<const float> input, MatrixView<float> output) override {
    pass({}).run(stream, params_, {.input = input, .output = output});
  }

  void backward(const Stream& stream, const BackwardCall& call) override {
    pass(kind_of(call)).run(stream, params_, Batch::of(call));
  }

  void accumulate(const Stream& stream, Loss loss, const Examples& batch, float* d_params,
                  LossRecord* record) override {
    pass({.is_training = true, .loss = loss, .has_pdf = batch.pdf.data != nullptr})
        .run(stream, params_,
             {.input = batch.input,
              .target = batch.target,
              .pdf = batch.pdf,
              .d_params = d_params,
              .loss = &record->pending,
              .scale = 1 / static_cast<float>(batch.target.rows() * batch.target.cols())});
  }

 private:
  /// Kept for the model's life, since a recorded graph may use its workspace.
  Pass& pass(const PassKind& kind) {
    std::unique_ptr<Pass>& pass = passes_[{kind, method_}];
    if (!pass) pass = make_pass(kind);
    return *pass;
  }

  std::unique_ptr<Pass> make_pass(const PassKind& kind) const {
    const cuda::Arch& arch = device_.gpu().arch();
    if (method_ != Method::kLayered) {
      const std::optional<std::string> obstacle = obstacle_to_fusing(layout_, arch, kind);
      if (!obstacle) return make_fused_pass(device_, layout_, kind);
      if (method_ == Method::kFused) {
        throw ConfigError(
            fmt::format("the network cannot be fused: {}; use the method auto or layered", *obstacle));
      }
    }
    return make_layered_pass(device_, LayeredPlan(layout_, arch, kind));
  }

  Device device_;
  const ModelLayout& layout_;
  DeviceLevels levels_;
  Parameters params_;
  Buffer<uint16_t> working_;
  cuda::Kernel refresh_;
  Method method_ = Method::kAuto;
  std::map<std::pair<PassKind, Method>, std::unique_ptr<Pass>> passes_;
};

}  // namespace

std::unique_ptr<ModelBackend> make_cuda_model(const Device& device, const ModelLayout& layout,
                                              float* params) {
  return std::make_unique<CudaModel>(device, layout, params);
}

}  // namespace warpfuse::field
