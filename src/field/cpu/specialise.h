// Turns a run-time choice into a template argument of the formulas, outside the loops that call them.
#pragma once

#include "field/cpu/columns.h"

/// For a SIMD entry point. Lambdas and formulas take on its instruction set only by being inlined into it.
#define WARPFUSE_FLATTEN __attribute__((flatten))

namespace warpfuse::field {

/// Calls `work.operator()<kind>()`, for an enum whose last value is `Last`.
template <auto Last, class Work>
void specialise(decltype(Last) kind, const Work& work) {
  if (kind == Last) return work.template operator()<Last>();
  if constexpr (static_cast<int>(Last) > 0) {
    specialise<static_cast<decltype(Last)>(static_cast<int>(Last) - 1)>(kind, work);
  }
}

/// Calls `work.operator()<T>()` with the number type of `order`.
template <class Work>
void with_number_type(Order order, const Work& work) {
  if (order == Order::kFirst) return work.template operator()<float>();
  work.template operator()<Dual<float>>();
}

}  // namespace warpfuse::field
