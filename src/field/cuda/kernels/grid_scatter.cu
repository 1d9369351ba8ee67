// A grid's gradient, by atomic additions in L2.
// Also generated: kAddWidth, how many floats the gradient's alignment lets one instruction add, at most.
#include "field/cuda/kernels/grid_work.cuh"

namespace warpfuse::field {

/// Where one instruction cannot add a whole entry, its features are spread over neighbouring lanes as well.
/// Where it can add two, and the sides' entries are an aligned pair, as half of them are, one lane adds both.
extern "C" __global__ void __launch_bounds__(kGridL2Threads)
    scatter_in_l2(const __grid_constant__ GridArguments arguments) {
  constexpr int kWidest = kAddWidth < kWidestAdd ? kAddWidth : kWidestAdd;
  constexpr int kPerLane = kPerLevel < kWidest ? kPerLevel : kWidest;
  constexpr int kEntryLanes = kPerLevel / kPerLane;
  constexpr int kSampleLanes = kEntryLanes * kSides;

  allow_next_kernel();
  await_earlier_kernels();
  const Grid grid(arguments.encoding);
  const Features d_features(arguments.features);
  const Work work(arguments, grid.n_samples());
  const GridLevel level = grid.level(work.job);
  if (level.is_off) return;
  const float unit = arguments.unit.value();
  const int first_feature = threadIdx.x % kEntryLanes * kPerLane, side = threadIdx.x / kEntryLanes % kSides;

  with_known_indexing(level, [&](const GridLevel& known) {
    for (int sample = work.begin + threadIdx.x / kSampleLanes; sample < work.end;
         sample += kGridL2Threads / kSampleLanes) {
      Number x[kDims], deltas[kPerLane];
      grid.load_point(x, sample);
      d_features.load(deltas, sample, first_col_of(work.job) + first_feature);
      const Cell cell(known, x);
      const auto share = [&](int corner, int i) {
        return highest_order(unit * deltas[i] * cell.weight(corner));
      };
#pragma unroll 8
      for (int near = 0; near < Cell::kCorners; near += kSides) {
        const int mine = near | side, other = mine ^ 1;
        const uint32_t entry = level.first_entry + cell.entry(mine);
        float* sums = arguments.d_table + entry * kPerLevel + first_feature;
        if constexpr (kSides == 2 && 2 * kPerLevel <= kWidest) {
          if ((entry ^ 1) == level.first_entry + cell.entry(other)) {
            float both[2 * kPerLevel];
#pragma unroll
            for (int i = 0; i < 2 * kPerLevel; ++i)
              both[i] = share(i < kPerLevel ? mine : other, i % kPerLevel);
            if (entry % 2 == 0) add_to_global(sums, both);
            continue;
          }
        }
        float shares[kPerLane];
#pragma unroll
        for (int i = 0; i < kPerLane; ++i) shares[i] = share(mine, i);
        add_to_global(sums, shares);
      }
    }
  });
}

}  // namespace warpfuse::field
