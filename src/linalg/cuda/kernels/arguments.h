// What the host passes to the kernels of a product.
#pragma once

#include "linalg/cuda/kernels/positions.h"
#include "runtime/cuda/tensor_map.h"

namespace warpfuse::linalg {

/// A batch of them. Strides count elements.
struct Matrices {
  char* data;
  int64_t batch_stride;
  int64_t row_stride;
  int64_t col_stride;

  WARPFUSE_INLINE char* at(int element_bytes, int64_t batch, int64_t row, int64_t col) const {
    return data + element_bytes * (batch * batch_stride + row * row_stride + col * col_stride);
  }
};

struct Outputs {
  int batch;
  int m;
  int n;
  float alpha;
  float beta;
  /// With splits, it has a batch for each.
  Matrices d;
  Matrices terms[kTermCount];
};

/// A unit of work is one split of one cluster's tiles.
struct Schedule {
  int units;
  /// Of clusters in a matrix or, unless KernelShape::goes_down, in its transpose.
  int rows;
  int cols;
  /// Units go through a band of so many rows before the next, so that those at work share operands in the L2.
  int band_rows;
  int steps;
  int steps_per_split;
  /// By position, where each has its own count of steps.
  int splits;
  Interior interior;
};

struct ProductArguments {
  Schedule schedule;
  /// The sum's length or, in a convolution, that for one tap. B then has a matrix for each tap and, by
  /// position, A has one for each pixel.
  int k;
  Matrices a;
  Matrices b;
  Patches patches;
  Outputs outputs;
};

struct TensorMaps {
  cuda::TensorMap a;
  cuda::TensorMap b;
  cuda::TensorMap d;
};

inline constexpr int kHelperThreads = 256;

/// The copy has `lines` for each of `batch`. Each has `length` elements, and then zeros up to `chunks`.
struct PackArguments {
  /// Its rows are the lines.
  Matrices source;
  /// In place of the source's strides, with where the lines begin among the patches.
  Patches patches;
  int64_t first_patch;
  int64_t patches_per_batch;
  int64_t first_col;

  char* copy;
  uint32_t batch;
  uint32_t lines;
  int length;
  uint32_t chunks;
};

struct AddSplitsArguments {
  /// Its batch is `splits` times that of the outputs, and its rows have an even length.
  Matrices sums;
  int splits;
  /// The lanes that share a pair of outputs, a power of two.
  int ways;
  Outputs outputs;
};

}  // namespace warpfuse::linalg
