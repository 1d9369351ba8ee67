// What the host gives to kernels. Both sides read this file.
#pragma once

#include "texture/formulas/codes.h"
#include "texture/formulas/texels.h"
#include "texture/formulas/training.h"

namespace warpfuse::texture {

/// A block of the training kernel leaves a row of sums: one for each parameter, and then each output's error.
WARPFUSE_INLINE constexpr int sums_in_row(Shape shape) { return shape.params() + kOutputs; }

/// A set in training. Its taps are in the order of tap_place(), and 16-bit numbers are floats.
struct TrainingState {
  Geometry geometry;
  Shape shape;
  const Controls* controls;
  Tallies* tallies;

  const uint16_t* targets;
  int target_stride;
  TargetScale target_scales[kOutputs];

  float* latents;
  /// Both of each latent's.
  float* latent_moments;
  uint16_t* values;
  /// Once the latents are frozen, their codes.
  uint16_t* slopes;
  /// See first_gradient().
  uint16_t* gradients;
  unsigned char* classes;

  float* params;
  float* param_moments;
  /// The weights and then the taps, as kernels read them, and each parameter's place there.
  uint16_t* working_copy;
  const int* places;
  float* sums;
  int sum_rows;
};

/// Of a bias, which kernels read where it is.
inline constexpr int kNoPlace = -1;

/// The taps that one lane needs for a texel and a pair of inputs are 16 bytes, and a warp's are consecutive.
WARPFUSE_INLINE int tap_place(int input, int corner, int texel) {
  return ((input / kOctet * kBlockTexels + texel) * (kOctet / 2) + input % kOctet / 2) * 2 * kCorners +
         2 * corner + input % 2;
}

/// One for each feature in each row of a patch's fine cells and a warp for its coarse cell, or enough for the
/// sums.
WARPFUSE_INLINE constexpr int update_threads(Shape shape) {
  return shape.fine < 56 ? 256 : kBlocksAcross * shape.fine + 32;
}
/// For each block of the update that is not a patch's.
inline constexpr int kUpdateBlockSums = 128;
inline constexpr int kCensusWarps = 8;
inline constexpr int kSweepThreads = 256;
inline constexpr int kMaxUnpackThreads = 512;
inline constexpr int kUnpackSharedBytes = kTokenDistributions * kStates * sizeof(uint16_t);

/// A rectangle of one grid's tiles, which may wrap around.
struct TileWindow {
  int x;
  int y;
  int cols;
  int rows;

  WARPFUSE_INLINE int tiles() const { return cols * rows; }
};

struct UnpackArguments {
  WARPFUSE_INLINE int first_coarse_thread() const { return round_up(windows[kFine].tiles(), 32); }
  WARPFUSE_INLINE int threads() const { return first_coarse_thread() + windows[kCoarse].tiles(); }

  Codes codes;
  Mip mip;
  TileWindow windows[kGrids];
  /// Laid out as Shape says, from the mip's first patch.
  uint16_t* values;
};

struct DecodingNetwork {
  const uint16_t* working_copy;
  const float* biases;
  Finish finish;
};

struct DecodeArguments {
  DecodingNetwork network;
  Mip mip;
  const uint16_t* values;
  Region region;
  /// The runs of blocks that warps take, which cover the region. The first block is in blocks.
  int first_block_x;
  int first_block_y;
  int runs_across;
  int runs;
  void* texels;
};

struct SampleArguments {
  DecodingNetwork network;
  Geometry geometry;
  FixedLayout layout;
  const uint32_t* words;
  const Place* places;
  int count;
  float* texels;
};

}  // namespace warpfuse::texture
