// Adds the splits of a product, always in the same order, and applies the epilogue. With no splits, it gives
// the product whose k is 0.
//
// Generated before this file: kInputType, kOutputType, kEpilogue.
#include "linalg/cuda/kernels/finisher.cuh"

namespace warpfuse::linalg {

extern "C" __global__ void __launch_bounds__(kHelperThreads)
    add_splits(const __grid_constant__ AddSplitsArguments arguments) {
  using Sum = SumOf<kInputType>;
  using Element = ElementBits<kOutputType>;
  allow_next_kernel();
  const Outputs& outputs = arguments.outputs;
  // A warp has so many neighbouring pairs, and each of its ways some of their splits.
  const uint32_t warp_pairs = kWarpSize / arguments.ways, way = lane_index() / warp_pairs;
  const uint64_t warp = (uint64_t{blockIdx.x} * kHelperThreads + threadIdx.x) / kWarpSize;
  const uint64_t pair = warp * warp_pairs + lane_index() % warp_pairs;
  const uint32_t row_pairs = ceil_div(outputs.n, 2);
  const uint64_t line = pair / row_pairs;
  const Place place{static_cast<int>(line / outputs.m), static_cast<int>(line % outputs.m),
                    static_cast<int>(pair % row_pairs * 2)};
  const bool is_inside = place.batch < outputs.batch;
  await_earlier_kernels();

  Sum sums[2] = {};
#pragma unroll 8
  for (int split = way; split < (is_inside ? arguments.splits : 0); split += arguments.ways) {
    const auto part = global_as<Packed<Sum, 2>>(
        arguments.sums.at(sizeof(Sum), split * outputs.batch + place.batch, place.row, place.col));
    sums[0] += part.value[0];
    sums[1] += part.value[1];
  }
  for (int distance = warp_pairs; distance < kWarpSize; distance *= 2) {
    sums[0] += __shfl_xor_sync(~0U, sums[0], distance);
    sums[1] += __shfl_xor_sync(~0U, sums[1], distance);
  }
  if (!is_inside || way > 0) return;

  PairBits<kOutputType> results;
  Finisher<kEpilogue, kOutputType>(outputs, place).finish_pairs<1>(0, sums, &results);
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    if (place.col + i < outputs.n)
      global_as<Element>(outputs.d.at(sizeof(Element), place.batch, place.row, place.col + i)) =
          results >> 8 * sizeof(Element) * i;
  }
}

}  // namespace warpfuse::linalg
