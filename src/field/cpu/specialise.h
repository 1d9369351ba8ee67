// Turns a run-time choice into a template argument of the formulas, outside the loops that call them.
#pragma once

#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

/// Calls `work.operator()<kind>()`.
template <class Work>
auto specialise(Activation kind, const Work& work) {
  switch (kind) {
    case Activation::kReLU: return work.template operator()<Activation::kReLU>();
    case Activation::kSigmoid: return work.template operator()<Activation::kSigmoid>();
    default: break;
  }
  return work.template operator()<Activation::kNone>();
}

template <class Work>
auto specialise(Loss kind, const Work& work) {
  switch (kind) {
    case Loss::kRelativeL2: return work.template operator()<Loss::kRelativeL2>();
    default: break;
  }
  return work.template operator()<Loss::kL2>();
}

}  // namespace warpfuse::field
