// An encoding's features or their gradients in memory, for kernels that have one sample a thread. Both kinds
// move N consecutive features from a multiple of N.
#pragma once

#include "field/cuda/kernels/arguments.h"
#include "linalg/cuda/half.cuh"
#include "linalg/cuda/ptx.cuh"

namespace warpfuse::field {

using namespace linalg;

/// In the tiles that stored.cuh describes.
template <int Cols>
struct StoredFeatures {
  using Number = float;
  static constexpr int kSampleMultiple = 16;

  HalfPair* words;

  WARPFUSE_INLINE explicit StoredFeatures(const FeatureArguments& arguments)
      : words(static_cast<HalfPair*>(arguments.data)) {}

  template <int N>
  WARPFUSE_INLINE void load(float (&values)[N], int sample, int first_col) const {
    if constexpr (N == 1) {
      values[0] = single(sample, first_col).get(0);
    } else {
#pragma unroll
      for (int i = 0; i < N; i += 2) {
        const float2 both = unpack(pair(sample, first_col + i));
        values[i] = both.x;
        values[i + 1] = both.y;
      }
    }
  }

  template <int N>
  WARPFUSE_INLINE void store(const float (&values)[N], int sample, int first_col) const {
    if constexpr (N == 1) {
      single(sample, first_col).bits = pack_saturated(values[0], 0);
    } else {
#pragma unroll
      for (int i = 0; i < N; i += 2) pair(sample, first_col + i) = pack(values[i], values[i + 1]);
    }
  }

 private:
  WARPFUSE_INLINE HalfPair& pair(uint32_t sample, uint32_t col) const {
    return words[sample / 16 * (16 * Cols / 2) + col / 2 * 16 + sample % 16];
  }
  WARPFUSE_INLINE Packed<uint16_t, 1>& single(int sample, int col) const {
    return reinterpret_cast<Packed<uint16_t, 1>*>(&pair(sample, col))[col % 2];
  }
};

/// In Halves, floats or Duals, with all samples of a feature together.
template <class T>
struct PlainFeatures {
  using Number = typename Choice<sizeof(T) == sizeof(Half), float, T>::Type;
  static constexpr int kSampleMultiple = kProductMultiple;

  T* numbers;
  int64_t stride;

  WARPFUSE_INLINE explicit PlainFeatures(const FeatureArguments& arguments)
      : numbers(static_cast<T*>(arguments.data)), stride(arguments.stride) {}

  WARPFUSE_INLINE T& operator()(int sample, int col) const { return numbers[col * stride + sample]; }

  template <int N>
  WARPFUSE_INLINE void load(Number (&values)[N], int sample, int first_col) const {
#pragma unroll
    for (int i = 0; i < N; ++i) values[i] = (*this)(sample, first_col + i);
  }

  template <int N>
  WARPFUSE_INLINE void store(const Number (&values)[N], int sample, int first_col) const {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if constexpr (sizeof(T) == sizeof(Half)) {
        (*this)(sample, first_col + i).bits = pack_saturated(values[i], 0);
      } else {
        (*this)(sample, first_col + i) = values[i];
      }
    }
  }
};

template <class Features>
WARPFUSE_INLINE auto feature_at(const Features& features, int sample, int col) {
  typename Features::Number value[1];
  features.load(value, sample, col);
  return value[0];
}

}  // namespace warpfuse::field
