// What the host hands to each kernel. Sample numbers fit 32 bits because the host cuts batches into chunks.
#pragma once

#include "field/formulas/grid.h"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::field {

struct EncodingArguments {
  MatrixView<const float> input;
  const void* table;  ///< a grid's parameters, in the kernel's precision
  const GridLevel* levels;
  float scale;  ///< Identity's
  float offset;
};

/// One matrix of features or of their gradients: the caller's, or a slot of the workspace (see stored.cuh).
struct FeatureArguments {
  MatrixView<float> plain;
  uint32_t* stored;
};

struct SegmentArguments {
  int n_samples;
  const uint16_t* weights;
  EncodingArguments encoding;
  uint32_t* stored_inputs;   ///< training replaces them by their deltas
  uint32_t* stored_outputs;  ///< the first of consecutive slots; in training, the deltas from above
  int64_t slot_words;

  MatrixView<float> output;

  MatrixView<const float> target;  ///< or the outputs' gradients
  bool last_first;
  float* d_weights;
  float* loss;
  float scale;  ///< of the weight gradients and the loss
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
  float* d_table;
  float scale;
};

inline constexpr int kElementwiseThreads = 128;

}  // namespace warpfuse::field
