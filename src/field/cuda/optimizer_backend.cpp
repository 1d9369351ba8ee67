#include "field/optimizer_backend.h"

#include "field/cuda/programs.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::field {
namespace {

class CudaOptimizer final : public OptimizerBackend {
 public:
  explicit CudaOptimizer(const Device& device)
      : adam_(device.gpu().load(make_program("adam", "optimizer.cu", ""))) {}

  void update(const Stream& stream, const ModelLayout& layout, float* params, ModelBackend& model,
              const AdamRules& rules, const AdamState& state, LossRecord* record) override {
    adam_.launch(stream, ceil_div(layout.n_params(), kParamsPerBlock), kParamThreads, params,
                 model.working_copy(), rules, state, record);
  }

 private:
  cuda::Kernel adam_;
};

}  // namespace

std::unique_ptr<OptimizerBackend> make_cuda_optimizer(const Device& device) {
  return std::make_unique<CudaOptimizer>(device);
}

}  // namespace warpfuse::field
