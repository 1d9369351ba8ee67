// The elementary functions that formulas use, on floats and on dual numbers.
#pragma once

#include "field/formulas/dual.h"

namespace warpfuse::field {

inline constexpr float kPi = 3.14159265358979F;

/// Good to a few units in the last place of fp32.
struct PreciseMath {
  static WARPFUSE_INLINE float exp(float x) { return expf(x); }
  static WARPFUSE_INLINE float log(float x) { return logf(x); }
  /// For x from 0 to 1.
  static WARPFUSE_INLINE float log1p(float x) { return log1pf(x); }
  static WARPFUSE_INLINE float tanh(float x) { return tanhf(x); }
  static WARPFUSE_INLINE float sigmoid(float x) { return 1 / (1 + expf(-x)); }
  static WARPFUSE_INLINE float sin(float x) { return sinf(x); }
  static WARPFUSE_INLINE float cos(float x) { return cosf(x); }
  static WARPFUSE_INLINE float inverse_sqrt(float x) { return 1 / sqrtf(x); }
  static WARPFUSE_INLINE float inverse(float x) { return 1 / x; }
};

/// `Base`'s functions with the chain rule, for numbers with any count of derivatives.
template <class Base>
struct Differentiable : Base {
  using Base::cos, Base::exp, Base::inverse, Base::inverse_sqrt, Base::log1p, Base::sigmoid, Base::sin,
      Base::tanh;

  template <class T>
  static WARPFUSE_INLINE Dual<T> exp(Dual<T> x) {
    const T y = exp(x.value);
    return {y, y * x.tangent};
  }
  template <class T>
  static WARPFUSE_INLINE Dual<T> log1p(Dual<T> x) {
    return {log1p(x.value), inverse(1 + x.value) * x.tangent};
  }
  template <class T>
  static WARPFUSE_INLINE Dual<T> tanh(Dual<T> x) {
    const T y = tanh(x.value);
    return {y, (1 - y * y) * x.tangent};
  }
  template <class T>
  static WARPFUSE_INLINE Dual<T> sigmoid(Dual<T> x) {
    const T y = sigmoid(x.value);
    return {y, y * (1 - y) * x.tangent};
  }
  template <class T>
  static WARPFUSE_INLINE Dual<T> sin(Dual<T> x) {
    return {sin(x.value), cos(x.value) * x.tangent};
  }
  template <class T>
  static WARPFUSE_INLINE Dual<T> cos(Dual<T> x) {
    return {cos(x.value), -sin(x.value) * x.tangent};
  }
  template <class T>
  static WARPFUSE_INLINE Dual<T> inverse_sqrt(Dual<T> x) {
    const T y = inverse_sqrt(x.value);
    return {y, -0.5F * y * y * y * x.tangent};
  }
  template <class T>
  static WARPFUSE_INLINE Dual<T> inverse(Dual<T> x) {
    const T y = inverse(x.value);
    return {y, -(y * y) * x.tangent};
  }
};

/// The default for a formula's `Math`. Kernels whose results are rounded to 16 bits pass a cheaper one.
using Precise = Differentiable<PreciseMath>;

}  // namespace warpfuse::field
