// What the parts of an encoding have in common. A part fills the columns from kFirstCol up to kEndCol, and
// offers as much of this as applies to it.
//
// Inside the fused network (see concatenation.cuh), in registers:
//   prefetch<Tiles>(first)
//   fill(first, put)    calls put(octet, half, pair) for a lane's pairs of one tile, in each octet that
//                       the part reaches. Other parts' columns may get anything.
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

  static constexpr int kFirstOctet = kFirstCol / 8, kOctets = ceil_div(kEndCol, 8) - kFirstOctet;

  /// Fills a tile with `pair_of(sample, octet)`.
  template <class Put, class PairOf>
  static WARPFUSE_INLINE void fill_by_pairs(int first, Put&& put, PairOf&& pair_of) {
    for_each_pair<1, 8 * kOctets>([&](int, int octet, int half) {
      put(kFirstOctet + octet, half, pair_of(sample_of(first, 0, half), kFirstOctet + octet));
    });
  }

  /// The feature in one of an octet's columns, or the nearest that there is.
  static WARPFUSE_INLINE uint32_t feature_in(int octet, int col) {
    int feature = 8 * octet + col - kFirstCol;
    if (8 * octet < kFirstCol) feature = max(feature, 0);
    if (8 * octet + 8 > kEndCol) feature = min(feature, NFeatures - 1);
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

  template <class Put>
  WARPFUSE_INLINE void fill(int, Put&& put) const {
    for_each_pair<1, round_up(kEndCol, 8) - FirstCol / 8 * 8>(
        [&](int, int octet, int half) { put(FirstCol / 8 + octet, half, Value * kPairOfOnes); });
  }

  template <class Features>
  WARPFUSE_INLINE void encode(const Features& features, const BlockSamples& samples) const {
    using T = typename Features::Number;
    samples.for_each<Cols>(false,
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
