// A warp goes through a tile's cells in order. Its lanes round the features, and then each prices one class.
#include "linalg/cuda/ptx.cuh"
#include "texture/cuda/kernels/arguments.h"
#include "texture/formulas/latents.h"

namespace warpfuse::texture {

using namespace linalg;

static_assert(kMaxClasses == kWarpSize);

extern "C" __global__ void __launch_bounds__(kCensusWarps* kWarpSize, 4)
    take_census(const __grid_constant__ TrainingState state, float dead_zone, Census* census) {
  constexpr int kTurns = kMaxInputs / kWarpSize;
  const Controls& controls = *state.controls;
  __shared__ float token_costs[kTokens][kTokenDistributions];
  for (int i = threadIdx.x; i < kTokens * kTokenDistributions; i += blockDim.x)
    token_costs[i % kTokens][i / kTokens] = controls.token_costs[i / kTokens][i % kTokens];
  __syncthreads();

  const int index = blockIdx.x * kCensusWarps + warp_index();
  if (index >= state.geometry.tiles) return;
  const Tile tile = state.geometry.tile(index);
  const int count = state.shape.features_of(tile.grid), first_feature = Shape::first_feature(tile.grid);
  int context = kTileStart, base = 0;
  tile.for_each_cell([&](int x, int y) {
    const Cell cell = tile.mip.cell(tile.grid, x, y);
    const float* latents = state.latents + state.shape.first_latent(cell);
    int tokens[kTurns];
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const int i = turn * kWarpSize + lane_index();
      const int code = i < count ? code_of(latents[i], controls.quantisers[first_feature + i], dead_zone) : 0;
      tokens[turn] = token_of(abs(turn == 0 ? code - base : code));
      if (turn == 0 && tile.grid == kCoarse) base = code;
    }

    float cost = controls.class_costs[tile.grid][context][lane_index()];
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      for (uint32_t nonzero = __ballot_sync(~0U, tokens[turn] != 0); nonzero != 0; nonzero &= nonzero - 1) {
        const int lane = __ffs(nonzero) - 1;
        const int distribution = controls.choices[first_feature + turn * kWarpSize + lane][lane_index()];
        cost += token_costs[__shfl_sync(~0U, tokens[turn], lane)][distribution];
      }
    }
    const int best = __ffs(__ballot_sync(~0U, -cost == warp_max(-cost))) - 1;

#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      if (tokens[turn] != 0)
        atomicAdd(&census->tokens[first_feature + turn * kWarpSize + lane_index()][best][tokens[turn]], 1);
    }
    if (lane_index() == 0) {
      atomicAdd(&census->classes[tile.grid][context][best], 1);
      state.classes[cell.index()] = best;
    }
    context = best;
  });
}

}  // namespace warpfuse::texture
