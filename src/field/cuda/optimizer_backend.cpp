// Launches each of an optimizer's passes in every update. The kernels decide which are due.
#include <fmt/core.h>

#include "field/cuda/kernels/optimizer_clock.h"
#include "field/cuda/kernels/working_copy.h"
#include "field/cuda/optimizer_programs.h"
#include "field/cuda/programs.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::field {

WorkingCopy ModelBackend::working_copy() const { return {}; }

}  // namespace warpfuse::field

namespace warpfuse::field::optim {
namespace {

constexpr const char* kRuleNames[] = {"Adam",    "Sgd",         "Novograd",     "Pool",
                                      "Ema",     "Lookahead",   "Average",      "Copy",
                                      "Discard", "SegmentSums", "SecondMoments"};
static_assert(std::size(kRuleNames) == std::variant_size_v<OptimizerPass::Rule>);

constexpr int kWarpsPerBlock = kParamThreads / 32;

int64_t blocks(const OptimizerPass& pass) {
  const int64_t count = pass.sweep.count;
  return std::holds_alternative<SegmentSums>(pass.rule) ? count : ceil_div(count, kParamsPerBlock);
}

/// Adam reads and writes five arrays and writes the working copy, unless it skips a parameter.
cuda::KernelWork work_of(const OptimizerPass& pass) {
  return {.bytes = std::holds_alternative<Adam>(pass.rule) ? (5 * 8 + 2.0) * pass.sweep.count : 0};
}

class CudaOptimizer final : public OptimizerBackend {
 public:
  CudaOptimizer(const Stream& stream, std::vector<OptimizerPass> passes)
      : passes_(std::move(passes)),
        kernels_(stream.device().gpu().load(optimizer_programs(passes_))),
        warp_steps_(stream.device(), blocks(passes_.back()) * kWarpsPerBlock, "the optimizer's step count") {
    warp_steps_.zero(stream);
  }

  void update(const Stream& stream, const UpdateCall& call) override {
    // In the order of Target.
    const WorkingCopy copies[] = {{},
                                  call.training->working_copy(),
                                  call.inference != nullptr ? call.inference->working_copy() : WorkingCopy{}};
    for (size_t i = 0; i < passes_.size(); ++i) {
      const OptimizerPass& pass = passes_[i];
      const OptimizerClock clock{call.record, i + 1 == passes_.size() ? warp_steps_.data() : nullptr};
      std::visit(
          [&](const auto& rule) {
            kernels_[i]
                .doing([&] { return work_of(pass); })
                .launch(stream, blocks(pass), kParamThreads, rule, pass.at_rate(call.learning_rate),
                        copies[static_cast<int>(pass.target)], clock);
          },
          pass.rule);
    }
  }

  void steps_changed(const Stream& stream, uint32_t steps) override {
    warp_steps_.upload(stream, std::vector(warp_steps_.size(), steps));
  }

 private:
  std::vector<OptimizerPass> passes_;
  std::vector<cuda::Kernel> kernels_;
  Buffer<uint32_t> warp_steps_;
};

}  // namespace

std::vector<cuda::Program> optimizer_programs(std::span<const OptimizerPass> passes) {
  const Adam* adam = std::get_if<Adam>(&passes.front().rule);
  const bool is_timed =
      passes.size() > 1 || adam == nullptr || adam->adabound || !passes.front().sweep.schedule.is_constant();
  std::vector<cuda::Program> programs;
  for (const OptimizerPass& pass : passes) {
    std::string text = fmt::format(
        "#include \"field/formulas/adam.h\"\n"
        "namespace warpfuse::field::optim {{\nusing Rule = {};\nconstexpr bool kIsTimed = {};\n}}\n"
        "#include \"field/cuda/kernels/optimizer.cu\"\n",
        kRuleNames[pass.rule.index()], is_timed);
    programs.push_back(
        {.name = "optimizer_pass", .text = std::move(text), .files = kernel_files(), .starts_early = true});
  }
  return programs;
}

std::unique_ptr<OptimizerBackend> make_cuda_optimizer(const Stream& stream,
                                                      std::vector<OptimizerPass> passes) {
  return std::make_unique<CudaOptimizer>(stream, std::move(passes));
}

}  // namespace warpfuse::field::optim
