// What the parts of an encoding have in common. A part fills the columns from kFirstCol up to kEndCol, and
// offers as much of this as applies to it.
//
// Inside the fused network (see concatenation.cuh), in registers:
//   prefetch<Tiles>(first)
//   pair<Octet>(first, tile, half)    a lane's two columns of that octet; anything in those of other parts
// On its own (see encode.cu), through memory, for a block's samples:
//   encode(features, samples)
//   add_input_gradient(d_features, samples, add)    calls add(sample, input, gradient) once for each
#pragma once

#include "field/cuda/kernels/arguments.h"
#include "field/cuda/kernels/features.cuh"
#include "field/cuda/kernels/samples.cuh"

namespace warpfuse::field {

/// As in EncodingPart.
struct Place {
  int first_input;
  int n_inputs;
  int first_col;
};

/// Past the batch's end, the last sample repeats.
template <Place At, int NFeatures>
struct PartInputs {
  static constexpr int kFirstInput = At.first_input, kDims = At.n_inputs;
  static constexpr int kFirstCol = At.first_col, kEndCol = kFirstCol + NFeatures;

  const EncodingArguments& arguments;

  WARPFUSE_INLINE explicit PartInputs(const EncodingArguments& arguments) : arguments(arguments) {}
  WARPFUSE_INLINE explicit PartInputs(const SegmentArguments& arguments) : arguments(arguments.encoding) {}

  WARPFUSE_INLINE int n_samples() const { return static_cast<int>(arguments.input.rows()); }

  template <class T = float>
  WARPFUSE_INLINE T input(int sample, int dim) const {
    sample = min(sample, n_samples() - 1);
    if constexpr (sizeof(T) == sizeof(float)) {
      return arguments.input(sample, kFirstInput + dim);
    } else {
      return {arguments.input(sample, kFirstInput + dim), arguments.input_tangent(sample, kFirstInput + dim)};
    }
  }

  template <class T>
  WARPFUSE_INLINE void load_point(T (&x)[kDims], int sample) const {
#pragma unroll
    for (int dim = 0; dim < kDims; ++dim) x[dim] = input<T>(sample, dim);
  }

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int first) const {
    prefetch_rows<Tiles, kDims>(arguments.input, first, kFirstInput);
  }

  /// The part's features that lie in an octet of columns.
  template <int Octet>
  static constexpr int kFirstIn = 8 * Octet > kFirstCol ? 8 * Octet - kFirstCol : 0;
  template <int Octet>
  static constexpr int kLastIn = (8 * Octet + 8 < kEndCol ? 8 * Octet + 8 : kEndCol) - 1 - kFirstCol;

  /// The feature in the lane's first or second column of an octet, or the nearest that there is.
  template <int Octet>
  static WARPFUSE_INLINE uint32_t lane_feature(int second) {
    int feature = 8 * Octet - kFirstCol + lane_column() + second;
    if constexpr (8 * Octet < kFirstCol) feature = max(feature, 0);
    if constexpr (8 * Octet + 8 > kEndCol) feature = min(feature, NFeatures - 1);
    return feature;
  }
};

/// The samples of one block of kElementwiseThreads: one for each thread, or fewer at the end.
struct BlockSamples {
  int first;
  int end;

  WARPFUSE_INLINE explicit BlockSamples(int n_samples)
      : first(blockIdx.x * kElementwiseThreads), end(min(first + kElementwiseThreads, n_samples)) {}

  /// Shares out `visit(sample, i)` for each i below N. Neighbouring threads get neighbouring samples, or
  /// neighbouring i if `by_rows`.
  template <int N, class Visit>
  WARPFUSE_INLINE void for_each(bool by_rows, Visit&& visit) const {
    for (uint32_t n = threadIdx.x; n < N * kElementwiseThreads; n += kElementwiseThreads) {
      const int sample = first + (by_rows ? n / N : threadIdx.x);
      if (sample < end) visit(sample, by_rows ? n % N : n / kElementwiseThreads);
    }
  }
};

/// Padding, of zeros or ones.
template <int FirstCol, int Cols, int Value>
struct ConstantColumns {
  static constexpr int kFirstCol = FirstCol, kEndCol = FirstCol + Cols;

  template <class Arguments>
  WARPFUSE_INLINE explicit ConstantColumns(const Arguments&) {}

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int) const {}

  template <int Octet>
  WARPFUSE_INLINE HalfPair pair(int, int, int) const {
    return Value * kPairOfOnes;
  }

  template <class Features>
  WARPFUSE_INLINE void encode(const Features& features, const BlockSamples& samples) const {
    using T = typename Features::Number;
    samples.for_each<Cols>(features.is_row_major(),
                           [&](int sample, int col) { features.store({T(Value)}, sample, FirstCol + col); });
  }
};

/// Calls `visit(part)` for each in order.
template <class... Parts>
struct PartList {
  template <class Arguments, class Visit>
  static WARPFUSE_INLINE void for_each([[maybe_unused]] const Arguments& arguments,
                                       [[maybe_unused]] Visit&& visit) {
    (visit(Parts(arguments)), ...);
  }
};

}  // namespace warpfuse::field
