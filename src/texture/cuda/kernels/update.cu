// The second of a step's two kernels. Its first blocks add up the rows of sums, and move the network. Each of
// the others moves the latents that one of the batch's patches owns.
//
// Generated before this file: kPlan.
#include "field/cuda/kernels/fast_math.cuh"
#include "linalg/cuda/half.cuh"
#include "texture/cuda/kernels/arguments.h"
#include "texture/formulas/latents.h"

namespace warpfuse::texture {

using namespace linalg;

/// A constant of the namespace lives on the host, so a kernel can call the members only of a copy.
WARPFUSE_INLINE constexpr Shape own_shape() {
  constexpr Shape kCopy = kPlan.shape;
  return kCopy;
}

constexpr int kThreads = update_threads(own_shape()), kWarps = kThreads / kWarpSize;

WARPFUSE_INLINE Half* halves(uint16_t* bits) { return reinterpret_cast<Half*>(bits); }

/// Warps take turns at the rows.
WARPFUSE_INLINE void update_network(const TrainingState& state, const Step& step, int block) {
  __shared__ float4 of_warps[kWarps][kUpdateBlockSums / 4];
  const int row_size = sums_in_row(own_shape()), warp = warp_index();
  const int own = block * kUpdateBlockSums + threadIdx.x, params = own_shape().params();
  const bool has_param = threadIdx.x < kUpdateBlockSums && own < params;
  float param = has_param ? state.params[own] : 0;
  float2 moments = has_param ? reinterpret_cast<float2*>(state.param_moments)[own] : float2{};
  const int place = has_param ? state.places[own] : kNoPlace;

  float4 sum = {};
  const float* column = state.sums + min(block * kUpdateBlockSums + 4 * lane_index(), row_size - 4);
#pragma unroll 8
  for (int row = warp; row < state.sum_rows; row += kWarps) {
    const float4 term = __ldcg(reinterpret_cast<const float4*>(column + row * row_size));
    sum = {sum.x + term.x, sum.y + term.y, sum.z + term.z, sum.w + term.w};
  }
  of_warps[warp][lane_index()] = sum;
  __syncthreads();
  if (threadIdx.x >= kUpdateBlockSums || own >= row_size) return;
  float total = 0;
  for (int other = 0; other < kWarps; ++other) total += (&of_warps[other][0].x)[threadIdx.x];
  if (!has_param) {
    state.tallies->squared_errors[own - params] += total;
    return;
  }
  update_param(param, moments.x, moments.y, total, own >= own_shape().first_tap(), step);
  state.params[own] = param;
  reinterpret_cast<float2*>(state.param_moments)[own] = moments;
  if (place != kNoPlace) halves(state.working_copy)[place] = param;
}

WARPFUSE_INLINE LatentState load_latent(const TrainingState& state, int64_t index) {
  const float2 moments = reinterpret_cast<const float2*>(state.latent_moments)[index];
  return {
      state.latents[index], moments.x, moments.y, {halves(state.values)[index], halves(state.slopes)[index]}};
}

template <bool IsSoft>
WARPFUSE_INLINE Pressures move_latent(const TrainingState& state, const Step& step, int64_t index,
                                      LatentState latent, float gradient, float bits,
                                      const Quantiser& quantiser) {
  const Pressures pressures = update<field::FastMath, IsSoft>(latent, gradient, bits, quantiser, step, index);
  state.latents[index] = latent.latent;
  reinterpret_cast<float2*>(state.latent_moments)[index] = {latent.first_moment, latent.second_moment};
  halves(state.values)[index] = latent.drawn.value;
  halves(state.slopes)[index] = latent.drawn.slope;
  return pressures;
}

/// One feature in a row of cells. All loads come first, so that they wait together.
template <bool IsSoft>
WARPFUSE_INLINE Pressures update_fine_row(const TrainingState& state, const Step& step,
                                          const int (&behind)[kCorners], int y, int fine) {
  const Shape shape = own_shape();
  const int feature = kCoarseFeatures + fine;
  const Quantiser quantiser = state.controls->quantisers[feature];
  const Half* node_gradients = halves(state.gradients) + feature;
  LatentState latents[kBlocksAcross];
  float gradients[kBlocksAcross] = {}, bits[kBlocksAcross];
  int classes[kBlocksAcross];
  const Cell first_cell{kFine, behind[0], y * kBlocksAcross};
  const int64_t first = shape.first_latent(first_cell) + fine;
#pragma unroll
  for (int x = 0; x < kBlocksAcross; ++x) {
    classes[x] = state.classes[first_cell.index() + x];
    latents[x] = load_latent(state, first + x * shape.fine);
    for_each_node_of(shape, behind, x, y, [&](int64_t node) {
      gradients[x] +=
          node_gradients[node] + (fine < shape.repeats ? float{node_gradients[node + shape.fine]} : 0);
    });
  }
#pragma unroll
  for (int x = 0; x < kBlocksAcross; ++x)
    bits[x] = bit_slope(*state.controls, feature, classes[x], latents[x].drawn.value);
  Pressures sum;
#pragma unroll
  for (int x = 0; x < kBlocksAcross; ++x) {
    scheduling_fence();
    sum += move_latent<IsSoft>(state, step, first + x * shape.fine, latents[x], gradients[x], bits[x],
                               quantiser);
  }
  return sum;
}

/// For a whole warp, in which each octet of lanes reads one patch. The first octet has the results.
template <bool IsSoft>
WARPFUSE_INLINE Pressures update_coarse_cell(const TrainingState& state, const Step& step,
                                             const Patch& patch) {
  const int feature = lane_index() % kCoarseFeatures, corner = lane_index() / kCoarseFeatures;
  const int64_t index = own_shape().first_latent({kCoarse, patch.behind(0), 0}) + feature;
  const LatentState latent = load_latent(state, index);
  float gradient =
      corner_gradient(own_shape(), halves(state.gradients), patch.behind(corner), corner, feature);
  gradient += __shfl_xor_sync(~0U, gradient, kCoarseFeatures);
  gradient += __shfl_xor_sync(~0U, gradient, 2 * kCoarseFeatures);
  return corner == 0 ? move_latent<IsSoft>(state, step, index, latent, gradient, 0,
                                           state.controls->quantisers[feature])
                     : Pressures{};
}

template <bool IsSoft>
WARPFUSE_INLINE void update_patch(const TrainingState& state, const Step& step, const Patch& patch) {
  __shared__ float2 of_rows[kBlocksAcross][kMaxInputs];
  const int fine = own_shape().fine;
  const auto tally = [&](int feature, Pressures pressures) {
    atomicAdd(reinterpret_cast<uint64_t*>(&state.tallies->coarseness[feature]),
              tally_of(pressures.coarseness));
    atomicAdd(reinterpret_cast<uint64_t*>(&state.tallies->fineness[feature]), tally_of(pressures.fineness));
  };
  if (threadIdx.x < kBlocksAcross * fine) {
    const int behind[] = {patch.behind(0), patch.behind(1), patch.behind(2), patch.behind(3)};
    const Pressures own =
        update_fine_row<IsSoft>(state, step, behind, threadIdx.x / fine, threadIdx.x % fine);
    of_rows[threadIdx.x / fine][threadIdx.x % fine] = {own.coarseness, own.fineness};
  } else if (threadIdx.x < kBlocksAcross * fine + kWarpSize) {
    const Pressures own = update_coarse_cell<IsSoft>(state, step, patch);
    if (step.tallies_pressures && lane_index() < kCoarseFeatures) tally(lane_index(), own);
  }
  if (!step.tallies_pressures) return;
  __syncthreads();
  if (threadIdx.x >= fine) return;
  Pressures sum;
#pragma unroll
  for (int y = 0; y < kBlocksAcross; ++y) sum += {of_rows[y][threadIdx.x].x, of_rows[y][threadIdx.x].y};
  tally(kCoarseFeatures + threadIdx.x, sum);
}

extern "C" __global__ void __launch_bounds__(kThreads, kThreads <= 288 ? 3 : 2)
    update_texture(const __grid_constant__ TrainingState state, const __grid_constant__ Step step,
                   int network_blocks) {
  const int turn = static_cast<int>(blockIdx.x) - network_blocks;
  const Patch patch = state.geometry.patch(step.batch.patch(max(turn, 0), state.geometry.patches));
  await_earlier_kernels();
  allow_next_kernel();
  if (turn < 0) return update_network(state, step, blockIdx.x);
  step.rounding.sharpness > 0 ? update_patch<true>(state, step, patch)
                              : update_patch<false>(state, step, patch);
}

}  // namespace warpfuse::texture
