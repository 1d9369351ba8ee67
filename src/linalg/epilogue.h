// What becomes of a sum, on the CPU and on GPUs.
#pragma once

#include "warpfuse/linalg/kinds.h"

namespace warpfuse::linalg {

/// `Functions` has exp, erf and inverse. A NaN stays a NaN.
template <Activation Kind, class Functions, class Real>
WARPFUSE_INLINE Real activate(Real x) {
  if constexpr (Kind == Activation::kReLU) {
    return x <= 0 ? 0 : x;
  } else if constexpr (Kind == Activation::kGelu) {
    return x / 2 * (1 + Functions::erf(x * Real{0.70710678F}));
  } else if constexpr (Kind == Activation::kSigmoid) {
    return Functions::inverse(1 + Functions::exp(-x));
  } else if constexpr (Kind == Activation::kSiLU) {
    return x * activate<Activation::kSigmoid, Functions>(x);
  } else if constexpr (Kind == Activation::kTanh) {
    // Near 0 the second form cancels, and the series is good to 2e-7.
    const Real square = x * x;
    const Real series = x + x * square * (Real{-1} / 3 + square * (Real{2} / 15 - square * (Real{17} / 315)));
    return square < Real{0.05F} ? series : 1 - 2 * Functions::inverse(1 + Functions::exp(2 * x));
  } else if constexpr (Kind == Activation::kMish) {
    // x tanh(log(1 + e^x)), with one exponential. From 20 on it is x.
    const Real power = Functions::exp(x > 20 ? 20 : x);
    const Real numerator = power * (power + 2);
    return x * (numerator * Functions::inverse(numerator + 2));
  } else {
    return x;
  }
}

}  // namespace warpfuse::linalg
