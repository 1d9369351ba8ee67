#include "field/optimizer_backend.h"

#include "field/cpu/adam.h"

namespace warpfuse::field {
namespace {

constexpr int64_t kParamsPerTask = 1 << 13;

class CpuOptimizer final : public OptimizerBackend {
 public:
  explicit CpuOptimizer(const Device& device) : threads_(device.threads()) {}

  void update(const Stream& stream, const ModelLayout& layout, float* params, ModelBackend& model,
              const AdamRules& rules, const AdamState& state, LossRecord* record) override {
    const auto step = [&](const AdamRule& rule, int64_t first, int64_t count) {
      run_pieces(threads_, count, kParamsPerTask, [&](Range piece, int) {
        adam_step(rule, state, params, {first + piece.first, piece.count});
      });
    };
    step(rules.matrices, 0, layout.n_network_params);
    step(rules.encoding, layout.n_network_params, layout.encoding.n_params);
    model.params_changed(stream);
    record->close_step();
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<OptimizerBackend> make_cpu_optimizer(const Device& device) {
  return std::make_unique<CpuOptimizer>(device);
}

}  // namespace warpfuse::field
