#pragma once

#include "field/formulas/elementary.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

inline constexpr float kLeak = 0.01F;
/// Softplus and Squareplus are shrunk by this factor, which brings them near ReLU.
inline constexpr float kSharpness = 10;

/// Comparisons are in the order that keeps a NaN a NaN, so that it reaches the loss.
template <Activation Kind, class Math = Precise, class T>
WARPFUSE_INLINE T activate(T x) {
  if constexpr (Kind == Activation::kReLU) {
    return plain(x) <= 0 ? T{0.0F} : x;
  } else if constexpr (Kind == Activation::kLeakyReLU) {
    return plain(x) <= 0 ? kLeak * x : x;
  } else if constexpr (Kind == Activation::kSigmoid) {
    return Math::sigmoid(x);
  } else if constexpr (Kind == Activation::kSiLU) {
    return x * Math::sigmoid(x);
  } else if constexpr (Kind == Activation::kExponential) {
    return Math::exp(x);
  } else if constexpr (Kind == Activation::kSine) {
    return Math::sin(x);
  } else if constexpr (Kind == Activation::kTanh) {
    return Math::tanh(x);
  } else if constexpr (Kind == Activation::kSquareplus) {
    const T square = x * x + 4 / (kSharpness * kSharpness);
    return 0.5F * (x + square * Math::inverse_sqrt(square));
  } else if constexpr (Kind == Activation::kSoftplus) {
    // ReLU and a correction, in which nothing can overflow.
    return activate<Activation::kReLU>(x) +
           Math::log1p(Math::exp(-kSharpness * magnitude(x))) * (1 / kSharpness);
  } else {
    return x;
  }
}

/// The derivative at `x`.
template <Activation Kind, class Math = Precise, class T>
WARPFUSE_INLINE T activation_slope(T x) {
  return activate<Kind, Math>(variable(x)).tangent;
}

WARPFUSE_INLINE constexpr bool is_piecewise_linear(Activation kind) {
  return kind == Activation::kNone || kind == Activation::kReLU || kind == Activation::kLeakyReLU;
}

/// Whether an activation's result tells its slope, so that a backward pass need keep nothing else.
WARPFUSE_INLINE constexpr bool result_gives_slope(Activation kind) {
  return kind != Activation::kSine && kind != Activation::kSiLU;
}

/// The gradient before the activation, given the gradient `d_y` of its result `y`.
template <Activation Kind, class Math = Precise, class T>
WARPFUSE_INLINE T activation_backward(T y, T d_y) {
  static_assert(result_gives_slope(Kind));
  if constexpr (Kind == Activation::kReLU) {
    return plain(y) > 0 ? d_y : T{0.0F};
  } else if constexpr (Kind == Activation::kLeakyReLU) {
    return plain(y) > 0 ? d_y : kLeak * d_y;
  } else if constexpr (Kind == Activation::kSigmoid) {
    return d_y * y * (1 - y);
  } else if constexpr (Kind == Activation::kExponential) {
    return d_y * y;
  } else if constexpr (Kind == Activation::kTanh) {
    return d_y * (1 - y * y);
  } else if constexpr (Kind == Activation::kSquareplus) {
    return d_y * (y * y * Math::inverse(y * y + 1 / (kSharpness * kSharpness)));
  } else if constexpr (Kind == Activation::kSoftplus) {
    return d_y * (1 - Math::exp(-kSharpness * y));
  } else {
    return d_y;
  }
}

}  // namespace warpfuse::field
