// Runs an optimizer's passes in pieces of a fixed size, so that results do not depend on the number of
// threads.
#include "field/optimizer_backend.h"

#include "field/cpu/tiling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/cpu/optimizer_backend.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::field::optim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kBlock = 256;

/// `1 - beta^step`. The compiler vectorises all of Adam but this.
void find_shares(const float (&steps)[kBlock], float log_beta, float (&shares)[kBlock]) {
  const hn::CappedTag<float, kBlock> tag;
  for (size_t i = 0; i < kBlock; i += hn::Lanes(tag)) {
    hn::StoreU(hn::Neg(hn::Expm1(tag, hn::Mul(hn::LoadU(tag, steps + i), hn::Set(tag, log_beta)))), tag,
               shares + i);
  }
}

void step_block(const Adam adam, const AdamRule rule, Step step, Range block) {
  if (rule.frozen) {
    std::fill_n(adam.gradient + block.first, block.count, 0.0F);
    return;
  }
  float steps[kBlock] = {};
  float first_shares[kBlock];
  float second_shares[kBlock];
  for (int64_t i = 0; i < block.count; ++i)
    steps[i] = static_cast<float>(adam.step_counts[block.first + i]) + 1;
  find_shares(steps, rule.log_beta1, first_shares);
  find_shares(steps, rule.log_beta2, second_shares);
  const RateBounds bounds = adam.bounds(step);

#pragma omp simd
  for (int64_t i = block.first; i < block.end(); ++i) {
    const float gradient = adam.gradient[i];
    const float old_param = adam.params[i];
    const float old_first = adam.first_moments[i];
    const float old_second = adam.second_moments[i];
    float param = old_param;
    float first = old_first;
    float second = old_second;
    const float rate =
        rule.corrected(step.rate, first_shares[i - block.first], second_shares[i - block.first]);
    rule.update(rate, bounds, gradient, param, first, second);

    const bool skipped = rule.skips(gradient);
    adam.params[i] = skipped ? old_param : param;
    adam.first_moments[i] = skipped ? old_first : first;
    adam.second_moments[i] = skipped ? old_second : second;
    adam.step_counts[i] += skipped ? 0 : 1;
    adam.gradient[i] = 0;
  }
}

void run(const Adam& adam, const Sweep& /*sweep*/, Step step, Range piece) {
  const int64_t border = std::clamp<int64_t>(adam.n_matrix_params, piece.first, piece.end());
  for_pieces({piece.first, border - piece.first}, kBlock,
             [&](Range block) { step_block(adam, adam.matrices, step, block); });
  for_pieces({border, piece.end() - border}, kBlock,
             [&](Range block) { step_block(adam, adam.encoding, step, block); });
}

template <class Rule>
HWY_NOINLINE void run(const Rule& rule, const Sweep& sweep, Step step, Range piece) {
  const auto arrays = rule.arrays(step);
  const auto function = rule.function(step);
  constexpr int kCount = decltype(arrays)::kCount;
  for (int64_t i = piece.first; i < piece.end(); ++i) {
    float values[kCount];
    for (int a = 0; a < kCount; ++a) values[a] = arrays.at[a][i];
    function(values);
    for (int a = 0; a < Rule::kWritten; ++a) arrays.at[a][i] = values[a];
  }
  if (sweep.mirror != nullptr)
    std::copy_n(arrays.at[0] + piece.first, piece.count, sweep.mirror + piece.first);
}

void run(const SegmentSums& rule, const Sweep& /*sweep*/, Step /*step*/, Range segments) {
  for (int64_t segment = segments.first; segment < segments.end(); ++segment) {
    const int64_t end = rule.bounds[segment + 1];
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = rule.bounds[segment]; i < end; ++i) sum += rule.term(i);
    rule.sums[segment] = static_cast<float>(sum);
  }
}

void run(const SecondMoments& rule, const Sweep& /*sweep*/, Step /*step*/, Range /*piece*/) { rule.update(); }

void run_piece(const OptimizerPass& pass, Step step, Range piece) {
  std::visit([&](const auto& rule) { run(rule, pass.sweep, step, piece); }, pass.rule);
}

}  // namespace
}  // namespace warpfuse::field::optim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::field::optim {
namespace {

HWY_EXPORT(run_piece);

constexpr int64_t kParamsPerTask = 1 << 13;

class CpuOptimizer final : public OptimizerBackend {
 public:
  CpuOptimizer(int threads, std::vector<OptimizerPass> passes)
      : threads_(threads), passes_(std::move(passes)) {}

  void update(const Stream& stream, const UpdateCall& call) override {
    for (const OptimizerPass& pass : passes_) {
      const Schedule schedule = pass.at_rate(call.learning_rate).schedule;
      if (!schedule.is_due(call.record->steps)) continue;
      const Step step = schedule.step(call.record->steps);
      const int64_t task_size = std::holds_alternative<SegmentSums>(pass.rule) ? 1 : kParamsPerTask;
      run_pieces(threads_, pass.sweep.count, task_size, [&](Range piece, int) {
        HWY_DYNAMIC_DISPATCH(run_piece)(pass, step, piece);
      });
    }
    call.training->params_changed(stream);
    if (call.inference != nullptr) call.inference->params_changed(stream);
    call.record->close_step();
  }

 private:
  int threads_;
  std::vector<OptimizerPass> passes_;
};

}  // namespace

std::unique_ptr<OptimizerBackend> make_cpu_optimizer(const Stream& stream,
                                                     std::vector<OptimizerPass> passes) {
  return std::make_unique<CpuOptimizer>(stream.device().threads(), std::move(passes));
}

}  // namespace warpfuse::field::optim
#endif
