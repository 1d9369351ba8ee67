// The choices that products are specialised on. NVRTC reads this header too.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::linalg {

/// Of an array's elements. kE4m3 and kE5m2 are the two kinds of fp8.
enum class Type { kF16, kBf16, kF32, kS8, kS32, kE4m3, kE5m2 };

/// How a GPU multiplies fp32 inputs. The CPU always uses fp32.
enum class Math {
  kFp32,
  kTf32,    ///< inputs are rounded to 11 significant bits, and multiplied on tensor cores
  kTf32x3,  ///< three such products, which together are nearly as good as fp32
};

/// kGelu is the exact one, with the error function.
enum class Activation { kNone, kReLU, kGelu, kSiLU, kMish, kSigmoid, kTanh };

WARPFUSE_INLINE constexpr int bytes_of(Type type) {
  return type == Type::kF32 || type == Type::kS32 ? 4 : type == Type::kF16 || type == Type::kBf16 ? 2 : 1;
}

WARPFUSE_INLINE constexpr bool is_fp8(Type type) { return type == Type::kE4m3 || type == Type::kE5m2; }
WARPFUSE_INLINE constexpr bool is_integer(Type type) { return type == Type::kS8 || type == Type::kS32; }

}  // namespace warpfuse::linalg
