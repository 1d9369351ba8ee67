// The CPU's work on latents and errors, in SIMD lanes.
#pragma once

#include <span>

#include "field/cpu/columns.h"
#include "texture/encoder/targets.h"
#include "texture/formulas/latents.h"

namespace warpfuse::texture {

/// All but the last two have an element for each latent.
struct LatentArrays {
  Shape shape;
  float* latents;
  float* first_moments;
  float* second_moments;
  float* values;
  float* slopes;
  /// See first_gradient().
  float* gradients;
  unsigned char* classes;
};

/// Moves the latents that a patch owns, and adds their pressures to `tallies`.
void update_patch(const LatentArrays& arrays, const Patch& patch, const Controls& controls, const Step& step,
                  Tallies& tallies);

void draw_patch(const LatentArrays& arrays, int patch, const Controls& controls, const Rounding& rounding);
void freeze_patch(const LatentArrays& arrays, int patch, const Controls& controls, float dead_zone,
                  int16_t* codes);

/// Gives the tile's cells their classes, and adds them to `census`.
void count_tile(const LatentArrays& arrays, const Tile& tile, const Controls& controls, float dead_zone,
                Census& census);

/// Replaces a strip's outputs by their errors times `scale`, and adds each channel's squares to `sums`.
void judge_strip(field::Columns outputs, const Targets& targets, const uint16_t* levels, float scale,
                 double* sums);

}  // namespace warpfuse::texture
