#pragma once

#include "warpfuse/base/portable.h"
#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

template <Activation Kind, class T>
WARPFUSE_INLINE T activate(T x) {
  if constexpr (Kind == Activation::kReLU) {
    return x < 0 ? T{0} : x;  // in this order a NaN stays a NaN, and so reaches the loss
  } else if constexpr (Kind == Activation::kSigmoid) {
    return 1 / (1 + exp(-x));
  } else {
    return x;
  }
}

/// The gradient before the activation, given the gradient `d_y` of its result `y`.
template <Activation Kind, class T>
WARPFUSE_INLINE T activation_backward(T y, T d_y) {
  if constexpr (Kind == Activation::kReLU) {
    return y > 0 ? d_y : T{0};
  } else if constexpr (Kind == Activation::kSigmoid) {
    return d_y * y * (1 - y);
  } else {
    return d_y;
  }
}

}  // namespace warpfuse::field
