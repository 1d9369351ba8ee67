// What the host hands to each kernel. Sample numbers fit 32 bits because the host cuts batches into chunks.
#pragma once

#include "field/formulas/grid.h"
#include "warpfuse/runtime/tensor_view.h"
#ifdef __CUDACC_RTC__
#include "linalg/cuda/half.cuh"
#endif

namespace warpfuse::field {

// The elements of a caller's inputs and outputs, and of their gradients, are settled for each kernel.
#ifdef __CUDACC_RTC__
#ifndef WARPFUSE_INPUT_ELEMENT
#define WARPFUSE_INPUT_ELEMENT float
#define WARPFUSE_OUTPUT_ELEMENT float
#endif
using InputElement = WARPFUSE_INPUT_ELEMENT;
using OutputElement = WARPFUSE_OUTPUT_ELEMENT;
#else
struct InputElement;
struct OutputElement;
#endif

struct EncodingArguments {
  MatrixView<const InputElement> input;
  MatrixView<const InputElement> input_tangent;  ///< in a pass of second order
  const void* table;                             ///< of all grids, in the kernel's precision
  const GridLevel* levels;                       ///< likewise
};

/// One matrix of features or of their gradients: see features.cuh.
struct FeatureArguments {
  void* data;
  int64_t stride = 0;  ///< from one feature to the next, in numbers; tiles have none
};

/// What turns the deltas that kernels pass to each other into the gradients that the caller is given.
struct DeltaUnit {
  float factor = 1;
  /// If there is one, a power of two that a kernel chose for this chunk.
  const float* chosen = nullptr;

  WARPFUSE_INLINE float value() const {
    constexpr float kLeast = 0x1p-100F;
    return chosen == nullptr ? factor : factor * (*chosen > kLeast ? *chosen : kLeast);
  }
};

/// Where the parts of a kernel, each with some of the samples, add their results. Those not wanted are null.
struct GradientSums {
  float* weights = nullptr;
  float* biases = nullptr;
  float* loss = nullptr;
  /// Zero if all parts add to the same place, in whichever order they get there.
  int64_t part_stride = 0;

  WARPFUSE_INLINE GradientSums of_part(int part) const {
    const auto moved = [&](float* sums) { return sums == nullptr ? nullptr : sums + part * part_stride; };
    return {moved(weights), moved(biases), moved(loss)};
  }
};

/// What follows a network's last layer.
struct HeadArguments {
  MatrixView<OutputElement> output;        ///< in a pass of second order, their tangents, if wanted
  MatrixView<const OutputElement> target;  ///< or the outputs' gradients
  MatrixView<const float> pdf;
  DeltaUnit unit;
  DeltaUnit tangent_unit;
  GradientSums sums;
};

struct SegmentArguments {
  int n_samples;  ///< twice as many in second order: see second_order.cuh
  const uint16_t* weights;
  const float* biases;
  EncodingArguments encoding;
  uint32_t* stored_inputs;
  uint32_t* input_deltas;    ///< may be the same
  uint32_t* stored_outputs;  ///< the first of consecutive slots; in training, the deltas from above
  int64_t slot_words;
  float* duals;
  int dual_stride;
  bool last_first;
  HeadArguments head;
  MatrixView<InputElement> d_input;
};

/// Of samples or neurons, in the arrays of a layered pass: a whole chunk of 16-bit numbers.
inline constexpr int kProductMultiple = 8;

/// The weights as a layered pass multiplies by them. After the first layer's, rows are padded to `pitch`.
struct WeightCopy {
  const float* master;
  void* copy;
  uint32_t size;
  uint32_t first_size;
  uint32_t neurons;
  uint32_t pitch;
};

/// Where the backward half of a layered pass starts.
struct LayeredHead {
  FeatureArguments sums;
  FeatureArguments deltas;
  void* ones;   ///< a row for the biases' gradients, or null
  float* unit;  ///< gets the value of the head's
};

/// What one group of blocks works on: `count` entries of a level, from `first` on.
struct GridSlice {
  int level;
  uint32_t first;
  uint32_t count;
};

/// Blocks that keep a level in shared memory or L1 take a whole SM; those that go to L2 are small and many.
inline constexpr int kGridThreads = 1024;
inline constexpr int kGridL2Threads = 256;
/// Shared memory that the grid kernels need besides a slice.
inline constexpr int kGridScratchBytes = 256;

/// Block b takes part b % parts of the samples, for job first_job + b / parts: a level, or one of `slices`.
struct GridArguments {
  EncodingArguments encoding;
  FeatureArguments features;
  int first_job;
  int parts;
  const GridSlice* slices;
  float* d_table;  ///< of this grid
  DeltaUnit unit;
  // For sums that do not depend on their order.
  float* largest_shares;  ///< of each level
  int64_t* exact_sums;    ///< of each parameter
};

inline constexpr int kElementwiseThreads = 128;
/// Of the kernel that adds up the parts of a GradientSums: each warp takes every so many of them.
inline constexpr int kPartSumWarps = 8;

}  // namespace warpfuse::field
