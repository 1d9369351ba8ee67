#include "texture/cpu/latent_work.h"

#include <algorithm>
#include <cstdlib>

#include "field/cpu/polynomial_math.h"
#include "field/cpu/specialise.h"
#include "texture/cpu/filters.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "texture/cpu/latent_work.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::texture::HWY_NAMESPACE {
namespace {

using field::for_lanes;
using Math = field::PolynomialMath;

/// The quantisers' members apart, as vectors read them.
struct Quantisers {
  float gains[kMaxInputs];
  float steps[kMaxInputs];
  float limits[kMaxInputs];

  Quantisers(const Controls& controls, int count) {
    for (int i = 0; i < count; ++i) {
      const auto [gain, step, limit] = controls.quantisers[i];
      gains[i] = gain, steps[i] = step, limits[i] = limit;
    }
  }
  Quantiser operator[](int64_t feature) const { return {gains[feature], steps[feature], limits[feature]}; }
};

template <class Visit>
void for_each_cell(int patch, const Visit& visit) {
  visit(Cell{kCoarse, patch, 0});
  for (int slot = 0; slot < kPatchBlocks; ++slot) visit(Cell{kFine, patch, slot});
}

void sum_gradients(const LatentArrays& arrays, const int (&behind)[kCorners], Cell cell, float* sums) {
  const Shape shape = arrays.shape;
  std::fill_n(sums, shape.features_of(cell.grid), 0.0F);
  if (cell.grid == kCoarse) {
    for (int corner = 0; corner < kCorners; ++corner) {
      for (int i = 0; i < kCoarseFeatures; ++i)
        sums[i] += corner_gradient(shape, arrays.gradients, behind[corner], corner, i);
    }
    return;
  }
  for_each_node_of(shape, behind, cell.slot % kBlocksAcross, cell.slot / kBlocksAcross, [&](int64_t first) {
    const float* node = arrays.gradients + first;
    for_lanes(shape.fine, [&](int64_t i) { sums[i] += node[kCoarseFeatures + i]; });
    for_lanes(shape.repeats, [&](int64_t i) { sums[i] += node[shape.features() + i]; });
  });
}

template <bool IsSoft>
void update_cells(const LatentArrays arrays, const Patch& patch, const Controls& controls, const Step step,
                  Tallies& tallies) {
  const Shape shape = arrays.shape;
  const Quantisers quantisers(controls, shape.features());
  const int behind[] = {patch.behind(0), patch.behind(1), patch.behind(2), patch.behind(3)};
  float coarseness[kMaxInputs] = {}, fineness[kMaxInputs] = {};
  for_each_cell(behind[0], [&](Cell cell) {
    const int count = shape.features_of(cell.grid), first_feature = Shape::first_feature(cell.grid);
    const int64_t first = shape.first_latent(cell);
    float gradients[kMaxInputs], bits[kMaxInputs] = {};
    sum_gradients(arrays, behind, cell, gradients);
    for (int i = 0; i < count && cell.grid == kFine && step.price > 0; ++i)
      bits[i] =
          bit_slope(controls, first_feature + i, arrays.classes[cell.index()], arrays.values[first + i]);
    for_lanes(count, [&](int64_t i) {
      const int64_t own = first + i, feature = first_feature + i;
      LatentState state{arrays.latents[own],
                        arrays.first_moments[own],
                        arrays.second_moments[own],
                        {arrays.values[own], arrays.slopes[own]}};
      const Pressures pressures = update<Math, IsSoft>(state, gradients[i], bits[i], quantisers[feature],
                                                       step, static_cast<uint32_t>(own));
      arrays.latents[own] = state.latent;
      arrays.first_moments[own] = state.first_moment;
      arrays.second_moments[own] = state.second_moment;
      arrays.values[own] = state.drawn.value;
      arrays.slopes[own] = state.drawn.slope;
      coarseness[feature] += pressures.coarseness;
      fineness[feature] += pressures.fineness;
    });
  });
  for (int feature = 0; feature < shape.features() && step.tallies_pressures; ++feature) {
    tallies.coarseness[feature] += tally_of(coarseness[feature]);
    tallies.fineness[feature] += tally_of(fineness[feature]);
  }
}

WARPFUSE_FLATTEN void update_own(const LatentArrays& arrays, const Patch& patch, const Controls& controls,
                                 const Step& step, Tallies& tallies) {
  step.rounding.sharpness > 0 ? update_cells<true>(arrays, patch, controls, step, tallies)
                              : update_cells<false>(arrays, patch, controls, step, tallies);
}

WARPFUSE_FLATTEN void draw_own(const LatentArrays& arrays, int patch, const Controls& controls,
                               const Rounding& rounding) {
  for_each_cell(patch, [&](Cell cell) {
    const Quantiser* quantisers = controls.quantisers + Shape::first_feature(cell.grid);
    for (int64_t i = 0, own = arrays.shape.first_latent(cell); i < arrays.shape.features_of(cell.grid);
         ++i, ++own) {
      const Drawn drawn =
          draw<Math, false>(arrays.latents[own], quantisers[i], rounding, static_cast<uint32_t>(own));
      arrays.values[own] = drawn.value;
      arrays.slopes[own] = drawn.slope;
    }
  });
}

WARPFUSE_FLATTEN void freeze_own(const LatentArrays& arrays, int patch, const Controls& controls,
                                 float dead_zone, int16_t* codes) {
  for_each_cell(patch, [&](Cell cell) {
    const Quantiser* quantisers = controls.quantisers + Shape::first_feature(cell.grid);
    for (int64_t i = 0, own = arrays.shape.first_latent(cell); i < arrays.shape.features_of(cell.grid);
         ++i, ++own) {
      codes[own] = static_cast<int16_t>(code_of(arrays.latents[own], quantisers[i], dead_zone));
      arrays.values[own] = value_of(codes[own], quantisers[i]);
    }
  });
}

WARPFUSE_FLATTEN void count_cells(const LatentArrays& arrays, const Tile& tile, const Controls& controls,
                                  float dead_zone, Census& census) {
  const int count = arrays.shape.features_of(tile.grid), first_feature = Shape::first_feature(tile.grid);
  const Quantisers quantisers(controls, arrays.shape.features());
  int context = kTileStart, bases[kMaxInputs] = {};
  tile.for_each_cell([&](int x, int y) {
    const Cell cell = tile.mip.cell(tile.grid, x, y);
    const float* latents = arrays.latents + arrays.shape.first_latent(cell);
    int magnitudes[kMaxInputs];
    for_lanes(count, [&, predicts = tile.grid == kCoarse](int64_t i) {
      const int code = code_of(latents[i], quantisers[first_feature + i], dead_zone);
      magnitudes[i] = std::abs(code - bases[i]);
      bases[i] = predicts ? code : 0;
    });
    std::pair<int, int> nonzero[kMaxInputs];
    auto* end = nonzero;
    for (int i = 0; i < count; ++i) {
      *end = {first_feature + i, token_of(magnitudes[i])};
      end += magnitudes[i] != 0 ? 1 : 0;
    }
    float costs[kMaxClasses];
    std::ranges::copy(controls.class_costs[tile.grid][context], costs);
    for (const auto& [feature, token] : std::span(nonzero, end)) {
      for (int own = 0; own < kMaxClasses; ++own)
        costs[own] += controls.token_costs[controls.choices[feature][own]][token];
    }
    const auto best = static_cast<int>(std::ranges::min_element(costs) - costs);
    ++census.classes[tile.grid][context][best];
    for (const auto& [feature, token] : std::span(nonzero, end)) ++census.tokens[feature][best][token];
    context = arrays.classes[cell.index()] = static_cast<unsigned char>(best);
  });
}

WARPFUSE_FLATTEN void judge(field::Columns outputs, const Targets& targets, const uint16_t* levels,
                            float scale, double* sums) {
  for (int channel = 0; channel < outputs.count; ++channel) {
    int own_levels[kStripTexels];
    for (int i = 0; i < kStripTexels; ++i) own_levels[i] = levels[i * targets.stride + channel];
    const TargetScale target = targets.scales[channel];
    float* values = outputs[channel].values;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < kStripTexels; ++i) {
      const float error = target.error(values[i], own_levels[i]);
      sum += error * error;
      values[i] = scale * error;
    }
    sums[channel] += sum;
  }
}

}  // namespace
}  // namespace warpfuse::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::texture {

HWY_EXPORT(update_own);
HWY_EXPORT(draw_own);
HWY_EXPORT(freeze_own);
HWY_EXPORT(count_cells);
HWY_EXPORT(judge);

void update_patch(const LatentArrays& arrays, const Patch& patch, const Controls& controls, const Step& step,
                  Tallies& tallies) {
  HWY_DYNAMIC_DISPATCH(update_own)(arrays, patch, controls, step, tallies);
}

void draw_patch(const LatentArrays& arrays, int patch, const Controls& controls, const Rounding& rounding) {
  HWY_DYNAMIC_DISPATCH(draw_own)(arrays, patch, controls, rounding);
}

void freeze_patch(const LatentArrays& arrays, int patch, const Controls& controls, float dead_zone,
                  int16_t* codes) {
  HWY_DYNAMIC_DISPATCH(freeze_own)(arrays, patch, controls, dead_zone, codes);
}

void count_tile(const LatentArrays& arrays, const Tile& tile, const Controls& controls, float dead_zone,
                Census& census) {
  HWY_DYNAMIC_DISPATCH(count_cells)(arrays, tile, controls, dead_zone, census);
}

void judge_strip(field::Columns outputs, const Targets& targets, const uint16_t* levels, float scale,
                 double* sums) {
  HWY_DYNAMIC_DISPATCH(judge)(outputs, targets, levels, scale, sums);
}

}  // namespace warpfuse::texture
#endif
