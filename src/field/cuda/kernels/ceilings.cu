// Each of these keeps one unit of the GPU as busy as it can be, for the benchmarks to compare with.
#include "field/cuda/kernels/ceilings.h"
#include "linalg/cuda/product.cuh"

namespace warpfuse::field {

using namespace linalg;

/// Varied bits, between -1 and 1. Multiplying zeros would draw less power, and so run at a higher clock.
WARPFUSE_INLINE HalfPair any_pair(int i) {
  return pack(__sinf(threadIdx.x + 3 * i), __cosf(threadIdx.x + 5 * i));
}

/// Each warp multiplies 16 rows by a square of kProbeWidth, `rounds` times.
extern "C" __global__ void __launch_bounds__(kProbeThreads, 1) use_tensor_cores(int rounds, float* result) {
  await_earlier_kernels();
  Fragment<1, kProbeWidth> rows;
  for_each_pair<1, kProbeWidth>(
      [&](int, int octet, int half) { rows.pair[0][octet][half] = any_pair(2 * octet + half); });
  Accumulator<1, kProbeWidth> sums = {};
  float total = 0;
#if WARPFUSE_ARCH == 90
  for (int i = threadIdx.x; i < kProbeSharedBytes / 4; i += kProbeThreads) {
    reinterpret_cast<HalfPair*>(dynamic_shared())[i] = any_pair(i / kProbeThreads);
  }
  publish_shared();
  for (int round = 0; round < rounds; ++round) {
    start_product<false>(sums, rows, SharedMatrix<kProbeWidth>{shared_address(dynamic_shared())});
    finish_product(sums, rows);
    total += *sums.from(0, 0);  // or ptxas drops the product
  }
#else
  // Both operands stay in registers.
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kProbeWidth / 16 * kProbeWidth / 8; ++i) {
      const int k = i / (kProbeWidth / 8) * 16, n = i % (kProbeWidth / 8) * 8;
      mma(sums.from(0, n), rows.block(0, k), rows.pair[0][n / 8]);
    }
  }
#endif
  for_each_value(sums, [&](float sum) { total += sum; });
  *result = total;
}

/// Each thread evaluates kProbeChains special functions, `rounds` times.
extern "C" __global__ void __launch_bounds__(kProbeThreads, 1)
    use_special_functions(int rounds, float* result) {
  await_earlier_kernels();
  float chains[kProbeChains];
#pragma unroll
  for (int i = 0; i < kProbeChains; ++i) chains[i] = threadIdx.x + i;
#pragma unroll 4
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (float& value : chains) value = approximate_exp2(-value);
  }
  float total = 0;
#pragma unroll
  for (const float value : chains) total += value;
  *result = total;
}

}  // namespace warpfuse::field
