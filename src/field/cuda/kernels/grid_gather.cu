// A grid's features.
#include "field/cuda/kernels/grid_work.cuh"

namespace warpfuse::field {

/// Calls `gather(grid, features, work, level)` for the block's level or, if that is off, stores zeros.
template <class Gather>
WARPFUSE_INLINE void gather_level(const GridArguments& arguments, Gather&& gather) {
  allow_next_kernel();
  await_earlier_kernels();
  const Grid grid(arguments.encoding);
  const Features features(arguments.features);
  const Work work(arguments, round_up(grid.n_samples(), Features::kSampleMultiple));
  const GridLevel level = grid.level(work.job);
  if (!level.is_off) return gather(grid, features, work, level);
  const Number zeros[kPerLevel] = {};
  for (int sample = work.begin + threadIdx.x; sample < work.end; sample += blockDim.x) {
    features.store(zeros, sample, first_col_of(work.job));
  }
}

template <bool InShared>
WARPFUSE_INLINE void gather_by_samples(const Grid& grid, const Features& features, const Work& work,
                                       const GridLevel& level) {
  const Entry* table = grid.entries(level);
  if constexpr (InShared) {
    const int lead_bytes = reinterpret_cast<uint64_t>(table) % 16;
    start_copy_to_shared(dynamic_shared(), reinterpret_cast<const char*>(table) - lead_bytes,
                         lead_bytes + level.n_entries * sizeof(Entry));
    finish_copy_to_shared();
    table = reinterpret_cast<const Entry*>(dynamic_shared() + lead_bytes);
  }

  with_known_indexing(level, [&](const GridLevel& known) {
    for (int first = work.begin + threadIdx.x; first < work.end; first += kInFlight * blockDim.x) {
      Number x[kInFlight][kDims], values[kInFlight][kPerLevel];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) grid.load_point(x[i], min(first + i * blockDim.x, work.end - 1));
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) Grid::interpolate(values[i], Cell(known, x[i]), table);
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const int sample = first + i * blockDim.x;
        if (sample < work.end) features.store(values[i], sample, first_col_of(work.job));
      }
    }
  });
}

WARPFUSE_INLINE void gather_by_sides(const Grid& grid, const Features& features, const Work& work,
                                     const GridLevel& level) {
  const Entry* table = grid.entries(level);
  const int side = threadIdx.x % kSides;

  with_known_indexing(level, [&](const GridLevel& known) {
    for (int first = work.begin; first < work.end; first += kGridL2Threads / kSides) {
      const int sample = first + threadIdx.x / kSides;
      Number x[kDims], sums[kPerLevel] = {};
      grid.load_point(x, sample);
      const Cell cell(known, x);
#pragma unroll 8
      for (int near = 0; near < Cell::kCorners; near += kSides) {
        const Entry values = table[cell.entry(near | side)];
#pragma unroll
        for (int i = 0; i < kPerLevel; ++i) sums[i] += cell.weight(near | side) * values.get(i);
      }
#pragma unroll
      for (Number& sum : sums) sum = kSides == 2 ? sum + of_other_side(sum, ~0U) : sum;
      if (side == 0 && sample < work.end) features.store(sums, sample, first_col_of(work.job));
    }
  });
}

extern "C" __global__ void __launch_bounds__(kGridThreads, 1)
    gather_in_shared(const __grid_constant__ GridArguments arguments) {
  gather_level(arguments, gather_by_samples<true>);
}

extern "C" __global__ void __launch_bounds__(kGridThreads, 1)
    gather_in_l1(const __grid_constant__ GridArguments arguments) {
  gather_level(arguments, gather_by_samples<false>);
}

extern "C" __global__ void __launch_bounds__(kGridL2Threads)
    gather_in_l2(const __grid_constant__ GridArguments arguments) {
  gather_level(arguments, gather_by_sides);
}

}  // namespace warpfuse::field
