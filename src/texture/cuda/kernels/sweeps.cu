// Passes over all latents, with a block for each patch.
#include "field/cuda/kernels/fast_math.cuh"
#include "linalg/cuda/half.cuh"
#include "texture/cuda/kernels/arguments.h"
#include "texture/formulas/latents.h"

namespace warpfuse::texture {

template <class Visit>
WARPFUSE_INLINE void for_each_latent(const TrainingState& state, Visit&& visit) {
  const int64_t first = state.shape.first_latent({kCoarse, static_cast<int>(blockIdx.x), 0});
  for (int i = threadIdx.x; i < state.shape.patch_latents(); i += kSweepThreads)
    visit(first + i, state.controls->quantisers[state.shape.feature_of_latent(i)]);
}

extern "C" __global__ void draw_values(const __grid_constant__ TrainingState state, Rounding rounding) {
  for_each_latent(state, [&](int64_t index, const Quantiser& quantiser) {
    const Drawn drawn = draw<field::FastMath, false>(state.latents[index], quantiser, rounding, index);
    state.values[index] = linalg::Half(drawn.value).bits;
    state.slopes[index] = linalg::Half(drawn.slope).bits;
  });
}

extern "C" __global__ void freeze_values(const __grid_constant__ TrainingState state, float dead_zone) {
  for_each_latent(state, [&](int64_t index, const Quantiser& quantiser) {
    const int code = code_of(state.latents[index], quantiser, dead_zone);
    state.values[index] = linalg::Half(value_of(code, quantiser)).bits;
    state.slopes[index] = code;
  });
}

}  // namespace warpfuse::texture
