// Dual numbers, which carry a derivative through any formula.
//
// All second derivatives come from here. With the input x + ε v, the tangents that a backward pass leaves are
// the gradients of sum(d_input * v), so second order is the code of first order on another number type.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::field {

/// `T` is float, or another Dual for one derivative more.
template <class T>
struct Dual {
  T value;
  T tangent;

  Dual() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  WARPFUSE_INLINE Dual(float constant) : value(constant), tangent(0) {}
  WARPFUSE_INLINE Dual(T value, T tangent) : value(value), tangent(tangent) {}

  WARPFUSE_INLINE Dual operator-() const { return {-value, -tangent}; }
  WARPFUSE_INLINE Dual& operator+=(Dual other) { return *this = *this + other; }
  WARPFUSE_INLINE Dual& operator*=(Dual other) { return *this = *this * other; }

  friend WARPFUSE_INLINE Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.tangent + b.tangent}; }
  friend WARPFUSE_INLINE Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.tangent - b.tangent}; }
  friend WARPFUSE_INLINE Dual operator*(Dual a, Dual b) {
    return {a.value * b.value, a.tangent * b.value + a.value * b.tangent};
  }

  // A compiler may not drop a product with zero, so constants have their own operators.
  friend WARPFUSE_INLINE Dual operator+(Dual a, float b) { return {a.value + b, a.tangent}; }
  friend WARPFUSE_INLINE Dual operator+(float a, Dual b) { return b + a; }
  friend WARPFUSE_INLINE Dual operator-(Dual a, float b) { return a + -b; }
  friend WARPFUSE_INLINE Dual operator-(float a, Dual b) { return -b + a; }
  friend WARPFUSE_INLINE Dual operator*(Dual a, float b) { return {a.value * b, a.tangent * b}; }
  friend WARPFUSE_INLINE Dual operator*(float a, Dual b) { return b * a; }
};

/// The number without its derivatives, for comparisons and rounding.
WARPFUSE_INLINE float plain(float x) { return x; }
template <class T>
WARPFUSE_INLINE float plain(Dual<T> x) {
  return plain(x.value);
}

/// What a backward pass adds to a gradient: the number itself in first order, and its tangent in second.
WARPFUSE_INLINE float highest_order(float x) { return x; }
WARPFUSE_INLINE float highest_order(Dual<float> x) { return x.tangent; }

/// `x` as the variable that a formula is to be differentiated by.
template <class T>
WARPFUSE_INLINE Dual<T> variable(T x) {
  return {x, T{1.0F}};
}

/// Rounded once.
WARPFUSE_INLINE float multiply_add(float x, float factor, float term) { return fma(x, factor, term); }
template <class T>
WARPFUSE_INLINE Dual<T> multiply_add(Dual<T> x, float factor, float term) {
  return {multiply_add(x.value, factor, term), x.tangent * factor};
}

/// Its slope at zero is -1.
WARPFUSE_INLINE float magnitude(float x) { return fabs(x); }
template <class T>
WARPFUSE_INLINE Dual<T> magnitude(Dual<T> x) {
  return plain(x) <= 0 ? -x : x;
}

using warpfuse::clamp_magnitude;
template <class T>
WARPFUSE_INLINE Dual<T> clamp_magnitude(Dual<T> x, float limit) {
  return {clamp_magnitude(x.value, limit), fabs(plain(x)) < limit ? x.tangent : T{0.0F}};
}

}  // namespace warpfuse::field
