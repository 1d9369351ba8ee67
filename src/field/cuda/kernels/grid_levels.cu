// A grid, level by level. Its cost is the number of memory sectors it touches, not its arithmetic, so each
// block stays on one level. A level that fits is served from shared memory, some ten times faster than L2
// answers random accesses. Larger ones are taken in order, so that the one or two in flight stay in L2.
//
// Generated before this file: Encoding, a GridEncoding; Features.

namespace warpfuse::field {

using Cell = Encoding::Cell;
using Entry = Encoding::Entry;
constexpr int kDims = Encoding::kDims;
constexpr int kPerLevel = Encoding::kPerLevel;

/// Samples that a thread has in flight, as far as its 64 registers allow.
constexpr int kInFlight = Cell::kCorners * kPerLevel <= 8 ? 4 : Cell::kCorners * kPerLevel <= 16 ? 2 : 1;

/// The block's job and its range of samples, which starts at a multiple of the warp size.
struct Work {
  int job, begin, end;

  WARPFUSE_INLINE Work(const GridArguments& arguments, int n_samples) {
    const int length = round_up(ceil_div(n_samples, arguments.parts), kWarpSize);
    job = arguments.first_job + blockIdx.x / arguments.parts;
    begin = blockIdx.x % arguments.parts * length;
    end = min(begin + length, n_samples);
  }
};

/// Compiles `body` twice, so that its loop holds only the kind of indexing that `level` uses.
template <class Body>
WARPFUSE_INLINE void with_known_indexing(const GridLevel& level, Body&& body) {
  unrolled<0, 2>([&]<int Hashed>() {
    GridLevel known = level;
    known.hashed = Hashed;
    if (level.hashed == Hashed) body(known);
  });
}

template <bool InShared>
WARPFUSE_INLINE void gather(const GridArguments& arguments) {
  allow_next_kernel();
  await_earlier_kernels();
  const Encoding grid(arguments.encoding);
  const Features features(arguments.features);
  const Work work(arguments, round_up(grid.n_samples(), Features::kSampleMultiple));
  const GridLevel level = arguments.encoding.levels[work.job];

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
      float x[kInFlight][kDims], values[kInFlight][kPerLevel];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) grid.load_point(x[i], min(first + i * blockDim.x, work.end - 1));
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) Encoding::interpolate(values[i], Cell(known, x[i]), table);
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const int sample = first + i * blockDim.x;
        if (sample < work.end) features.store(values[i], sample, work.job * kPerLevel);
      }
    }
  });
}

extern "C" __global__ void __launch_bounds__(kGridThreads, 1)
    gather_in_shared(const __grid_constant__ GridArguments arguments) {
  gather<true>(arguments);
}

extern "C" __global__ void __launch_bounds__(kGridThreads, 1)
    gather_in_l1(const __grid_constant__ GridArguments arguments) {
  gather<false>(arguments);
}

// The two corners that differ only along the first axis usually lie in one sector, even when hashed. In the
// kernels that go to L2, neighbouring lanes take one side each, so that their accesses travel as one.
constexpr int kSides = Cell::kCorners > 1 ? 2 : 1;

extern "C" __global__ void __launch_bounds__(kGridL2Threads)
    gather_in_l2(const __grid_constant__ GridArguments arguments) {
  allow_next_kernel();
  await_earlier_kernels();
  const Encoding grid(arguments.encoding);
  const Features features(arguments.features);
  const Work work(arguments, round_up(grid.n_samples(), Features::kSampleMultiple));
  const GridLevel level = arguments.encoding.levels[work.job];
  const Entry* table = grid.entries(level);
  const int side = threadIdx.x % kSides;

  with_known_indexing(level, [&](const GridLevel& known) {
    for (int first = work.begin; first < work.end; first += kGridL2Threads / kSides) {
      const int sample = first + threadIdx.x / kSides;
      float x[kDims], sums[kPerLevel] = {};
      grid.load_point(x, sample);
      const Cell cell(known, x);
#pragma unroll 8
      for (int near = 0; near < Cell::kCorners; near += kSides) {
        const Entry values = table[cell.entry(near | side)];
#pragma unroll
        for (int i = 0; i < kPerLevel; ++i) sums[i] += cell.weight(near | side) * values.get(i);
      }
#pragma unroll
      for (float& sum : sums) sum += kSides == 2 ? __shfl_xor_sync(~0U, sum, 1) : 0;
      if (side == 0 && sample < work.end) features.store(sums, sample, work.job * kPerLevel);
    }
  });
}

/// Where one instruction cannot add a whole entry, its features are spread over neighbouring lanes as well.
/// Where it can add two, and the sides' entries are an aligned pair, as half of them are, one lane adds both.
extern "C" __global__ void __launch_bounds__(kGridL2Threads)
    scatter_in_l2(const __grid_constant__ GridArguments arguments) {
  constexpr int kPerLane = kPerLevel < kWidestAdd ? kPerLevel : kWidestAdd;
  constexpr int kEntryLanes = kPerLevel / kPerLane;
  constexpr int kSampleLanes = kEntryLanes * kSides;

  allow_next_kernel();
  await_earlier_kernels();
  const Encoding grid(arguments.encoding);
  const Features d_features(arguments.features);
  const Work work(arguments, grid.n_samples());
  const GridLevel level = arguments.encoding.levels[work.job];
  const int first_feature = threadIdx.x % kEntryLanes * kPerLane, side = threadIdx.x / kEntryLanes % kSides;

  with_known_indexing(level, [&](const GridLevel& known) {
    for (int sample = work.begin + threadIdx.x / kSampleLanes; sample < work.end;
         sample += kGridL2Threads / kSampleLanes) {
      float x[kDims], deltas[kPerLane];
      grid.load_point(x, sample);
      d_features.load(deltas, sample, work.job * kPerLevel + first_feature);
      const Cell cell(known, x);
      const auto share = [&](int corner, int i) { return arguments.scale * deltas[i] * cell.weight(corner); };
#pragma unroll 8
      for (int near = 0; near < Cell::kCorners; near += kSides) {
        const int mine = near | side, other = mine ^ 1;
        const uint32_t entry = level.first_entry + cell.entry(mine);
        float* sums = arguments.d_table + entry * kPerLevel + first_feature;
        if constexpr (kSides == 2 && 2 * kPerLevel <= kWidestAdd) {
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
  const Encoding grid(arguments.encoding);
  const Features d_features(arguments.features);
  const Work work(arguments, grid.n_samples());
  int* sums = reinterpret_cast<int*>(dynamic_shared() + kGridScratchBytes);

  allow_next_kernel();
  await_earlier_kernels();
  const GridSlice slice = arguments.slices[work.job];
  const GridLevel level = arguments.encoding.levels[slice.level];
  const int first_col = slice.level * kPerLevel;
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

  const float unit = arguments.scale / scale;
  float* d_slice = arguments.d_table + uint64_t{level.first_entry + slice.first} * kPerLevel;
  for (uint32_t i = threadIdx.x; i < slice.count * kPerLevel; i += kGridThreads) {
    const int sum = sums[i % kPerLevel * slice.count + i / kPerLevel];
    if (sum != 0) add_to_global(d_slice + i, {unit * sum});
  }
}

}  // namespace warpfuse::field
