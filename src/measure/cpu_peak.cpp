#include "measure/cpu_peak.h"

#include <chrono>
#include <numeric>
#include <vector>

#include "runtime/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measure/cpu_peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::measure::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Spends some 50 microseconds on FMAs that touch no memory, and returns their FLOPs.
double multiply_and_add() {
  // Enough independent chains for any core's units and latency, within its 16 or 32 registers.
  constexpr int kChains = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES == 64 ? 24 : 12;
  constexpr int kRounds = 1 << 14;
  const hn::ScalableTag<float> tag;
  volatile float opaque = 0.999F;
  const auto factor = hn::Set(tag, opaque);
  const auto addend = hn::Set(tag, opaque);

  hn::Vec<decltype(tag)> chains[kChains];
  for (auto& chain : chains) chain = hn::Set(tag, opaque);
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 24
    for (auto& chain : chains) chain = hn::MulAdd(chain, factor, addend);
  }
#pragma GCC unroll 24
  for (const auto& chain : chains) opaque = hn::GetLane(hn::SumOfLanes(tag, chain));
  return 2.0 * kChains * kRounds * static_cast<double>(hn::Lanes(tag));
}

}  // namespace
}  // namespace warpfuse::measure::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::measure {

HWY_EXPORT(multiply_and_add);

double cpu_fma_flops(int threads) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> flops(threads);
  cpu::parallel_for(threads, threads, [](int64_t, int) {});  // wakes the threads
  const auto start = Clock::now();
  cpu::parallel_for(threads, threads, [&](int64_t index, int) {
    while (Clock::now() - start < std::chrono::milliseconds(20))
      flops[index] += HWY_DYNAMIC_DISPATCH(multiply_and_add)();
  });
  return std::reduce(flops.begin(), flops.end()) /
         std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace warpfuse::measure
#endif
