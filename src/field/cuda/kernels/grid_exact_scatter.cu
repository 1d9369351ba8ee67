// A grid's gradient, the same in every run. Integers add up alike in any order, so three kernels find each
// level's largest share, add all shares in 64-bit fixed point, and round the sums.
#include "field/cuda/kernels/exact_sums.cuh"
#include "field/cuda/kernels/grid_work.cuh"

namespace warpfuse::field {

/// Calls `visit(param, share)` for the block's samples.
template <class Visit>
WARPFUSE_INLINE void for_each_share(const GridArguments& arguments, const Work& work, Visit&& visit) {
  constexpr int kSampleLanes = kPerLevel * kSides;
  const Grid grid(arguments.encoding);
  const Features d_features(arguments.features);
  const GridLevel level = grid.level(work.job);
  if (level.is_off) return;
  const int feature = threadIdx.x % kPerLevel, side = threadIdx.x / kPerLevel % kSides;
  for (int sample = work.begin + threadIdx.x / kSampleLanes; sample < work.end;
       sample += kGridL2Threads / kSampleLanes) {
    Number x[kDims];
    grid.load_point(x, sample);
    const Number delta = feature_at(d_features, sample, first_col_of(work.job) + feature);
    const Cell cell(level, x);
#pragma unroll 8
    for (int near = 0; near < Cell::kCorners; near += kSides) {
      visit((level.first_entry + cell.entry(near | side)) * kPerLevel + feature,
            highest_order(delta * cell.weight(near | side)));
    }
  }
}

extern "C" __global__ void __launch_bounds__(kGridL2Threads)
    measure_shares(const __grid_constant__ GridArguments arguments) {
  allow_next_kernel();
  await_earlier_kernels();
  const Work work(arguments, arguments.encoding.input.rows());
  float largest = 0;
  for_each_share(arguments, work, [&](uint32_t, float share) {
    largest = fmaxf(largest, isnan(share) ? float_from_bits(0x7f800000) : fabsf(share));
  });
  raise_global_maximum(arguments.largest_shares + work.job, largest);
}

extern "C" __global__ void __launch_bounds__(kGridL2Threads)
    scatter_exactly(const __grid_constant__ GridArguments arguments) {
  allow_next_kernel();
  await_earlier_kernels();
  const Work work(arguments, arguments.encoding.input.rows());
  const ExactSums sums(arguments, work.job);
  for_each_share(arguments, work, [&](uint32_t param, float share) { sums.add(param, share); });
}

/// Its parts share out a level's parameters. It leaves the exact sums zero.
extern "C" __global__ void __launch_bounds__(kGridL2Threads)
    round_exact_sums(const __grid_constant__ GridArguments arguments) {
  allow_next_kernel();
  await_earlier_kernels();
  const int index = blockIdx.x / arguments.parts;
  const GridLevel level = Grid(arguments.encoding).level(index);
  const float step = ExactSums(arguments, index).step, unit = arguments.unit.value();
  const uint32_t end = (level.first_entry + level.n_entries) * kPerLevel;
  for (uint32_t i =
           level.first_entry * kPerLevel + blockIdx.x % arguments.parts * kGridL2Threads + threadIdx.x;
       i < end; i += arguments.parts * kGridL2Threads) {
    const int64_t sum = arguments.exact_sums[i];
    if (sum == 0) continue;
    arguments.d_table[i] += static_cast<float>(sum) * step * unit;
    arguments.exact_sums[i] = 0;
  }
}

}  // namespace warpfuse::field
