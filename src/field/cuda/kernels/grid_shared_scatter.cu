// The gradient of a grid's small levels, summed in shared memory.
#include "field/cuda/kernels/exact_sums.cuh"
#include "field/cuda/kernels/grid_work.cuh"

namespace warpfuse::field {

/// Shared memory adds integers natively and floats only by a retry loop, so sums there are in fixed point.
/// Returns the largest scale at which no term exceeds what to_fixed takes, and no sum can overflow, even if
/// all of the block's samples meet in one entry. It is infinite if all deltas are zero, and NaN if any is not
/// finite.
WARPFUSE_INLINE float fixed_point_scale(const Features& d_features, const Work& work, int first_col,
                                        float2* scratch) {
  static_assert(kGridThreads == kWarpSize * kWarpSize && kGridScratchBytes >= kWarpSize * sizeof(float2));
  float total = 0, largest = 0;
#pragma unroll 8
  for (int sample = work.begin + threadIdx.x; sample < work.end; sample += kGridThreads) {
    float deltas[kPerLevel];
    d_features.load(deltas, sample, first_col);
#pragma unroll
    for (const float delta : deltas) {
      total += fabsf(delta);
      largest = fmaxf(largest, fabsf(delta));
    }
  }
  const float2 of_warp = {warp_sum(total), warp_max(largest)};
  scratch[warp_index()] = of_warp;
  __syncthreads();
  const float2 each = scratch[lane_index()];
  total = warp_sum(each.x);
  largest = warp_max(each.y);
  return isfinite(total) ? fminf(0x1.cp30F / total, 0x1.cp21F / largest) : nanf("");
}

/// a * b rounded to an integer, for magnitudes under 2^22, without the slow conversion unit.
WARPFUSE_INLINE int to_fixed(float a, float b) {
  constexpr float kShift = 0x1.8p23F;
  return __float_as_int(fmaf(a, b, kShift)) - __float_as_int(kShift);
}

/// The block sums one slice of a level, feature by feature so that all banks are used, and passes over the
/// corners that fall in other slices.
extern "C" __global__ void __launch_bounds__(kGridThreads, 1)
    scatter_in_shared(const __grid_constant__ GridArguments arguments) {
  const Grid grid(arguments.encoding);
  const Features d_features(arguments.features);
  const Work work(arguments, grid.n_samples());
  int* sums = reinterpret_cast<int*>(dynamic_shared() + kGridScratchBytes);

  allow_next_kernel();
  await_earlier_kernels();
  const GridSlice slice = arguments.slices[work.job];
  const GridLevel level = grid.level(slice.level);
  if (level.is_off) return;
  const int first_col = first_col_of(slice.level);
  for (int i = threadIdx.x; i < slice.count * kPerLevel; i += kGridThreads) sums[i] = 0;
  const float scale =
      fixed_point_scale(d_features, work, first_col, reinterpret_cast<float2*>(dynamic_shared()));
  if (isinf(scale)) return;

  with_known_indexing(level, [&](const GridLevel& known) {
    for (int first = work.begin + threadIdx.x; first < work.end; first += kInFlight * kGridThreads) {
      float x[kInFlight][kDims], deltas[kInFlight][kPerLevel];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const int sample = min(first + i * kGridThreads, work.end - 1);
        grid.load_point(x[i], sample);
        d_features.load(deltas[i], sample, first_col);
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i * kGridThreads >= work.end) break;
        const Cell cell(known, x[i]);
#pragma unroll 8
        for (int corner = 0; corner < Cell::kCorners; ++corner) {
          const uint32_t entry = cell.entry(corner) - slice.first;
#pragma unroll
          for (int f = 0; f < kPerLevel; ++f) {
            add_to_shared_if(entry < slice.count, sums + f * slice.count + entry,
                             to_fixed(cell.weight(corner), scale * deltas[i][f]));
          }
        }
      }
    }
  });
  __syncthreads();

  const float step = (arguments.exact_sums != nullptr ? 1 : arguments.unit.value()) / scale;
  const uint32_t first_param = (level.first_entry + slice.first) * kPerLevel;
  for (uint32_t i = threadIdx.x; i < slice.count * kPerLevel; i += kGridThreads) {
    const int sum = sums[i % kPerLevel * slice.count + i / kPerLevel];
    if (sum == 0) continue;
    if (arguments.exact_sums != nullptr) {
      ExactSums(arguments, slice.level).add(first_param + i, step * sum);
    } else {
      add_to_global(arguments.d_table + first_param + i, {step * sum});
    }
  }
}

}  // namespace warpfuse::field
