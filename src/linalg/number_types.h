// Elements of every Type on the host, converted as a GPU converts them.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "linalg/narrow_float.h"
#include "warpfuse/linalg/kinds.h"

namespace warpfuse::linalg {

/// Element `index` of an array, exactly.
double load_number(Type type, const void* data, int64_t index = 0);

/// Rounds once, to the nearest and on a tie to the even. f16, bf16 and f32 overflow to infinity, and the
/// others stop at their largest finite value. An integer takes NaN for 0.
void store_number(Type type, void* data, int64_t index, double value);

/// What load_number would find after store_number.
double round_to(Type type, double value);

// The rest is for loops over one type. It has no calls or branches, so that they vectorise.

/// A type that C++ has.
template <class Native>
struct NativeNumber {
  using Stored = Native;

  static WARPFUSE_INLINE Native decode(Native value) { return value; }

  template <class Real>
  static WARPFUSE_INLINE Native encode(Real value) {
    if constexpr (std::is_integral_v<Native>) {
      // No float is the largest s32.
      using Exact = std::conditional_t<sizeof(Native) == 4, double, Real>;
      constexpr Exact kLeast = std::numeric_limits<Native>::min();
      constexpr Exact kMost = std::numeric_limits<Native>::max();
      const Exact bounded = value < kLeast ? kLeast : value > kMost ? kMost : value;
      return static_cast<Native>(std::rint(std::isnan(value) ? 0 : bounded));
    } else {
      return static_cast<Native>(value);
    }
  }
};

/// Calls `visit` with the format of `type`: a value that has Stored, decode and encode.
template <class Visit>
WARPFUSE_INLINE auto with_format(Type type, const Visit& visit) {
  switch (type) {
    case Type::kF16: return visit(F16Format());
    case Type::kBf16: return visit(Bf16Format());
    case Type::kE4m3: return visit(E4m3Format());
    case Type::kE5m2: return visit(E5m2Format());
    case Type::kS8: return visit(NativeNumber<int8_t>());
    case Type::kS32: return visit(NativeNumber<int32_t>());
    case Type::kF32: break;
  }
  return visit(NativeNumber<float>());
}

}  // namespace warpfuse::linalg
