#pragma once

#include <vector>

#include "support/backends.h"
#include "trial.h"

namespace warpfuse::linalg {

/// A way to multiply.
struct Precision {
  Type type;
  Math math = Math::kFp32;
};

inline constexpr Precision kPrecisions[] = {
    {Type::kF16}, {Type::kBf16}, {Type::kF32}, {Type::kF32, Math::kTf32}, {Type::kF32, Math::kTf32x3},
    {Type::kS8},  {Type::kE4m3}, {Type::kE5m2}};
inline constexpr Type kTypes[] = {Type::kF16, Type::kBf16, Type::kF32, Type::kS8,
                                  Type::kS32, Type::kE4m3, Type::kE5m2};
inline constexpr Activation kActivations[] = {Activation::kNone, Activation::kReLU, Activation::kGelu,
                                              Activation::kSiLU, Activation::kMish, Activation::kSigmoid,
                                              Activation::kTanh};

/// For 3x3 filters.
inline constexpr Stepping kSameSize = {.padding = {1, 1}};

/// The type of D that loses nothing of the sums.
constexpr Type sum_type(Type input) { return input == Type::kS8 ? Type::kS32 : Type::kF32; }

class ProductTest : public testing::BackendTest {
 protected:
  /// Those that the device has.
  std::vector<Precision> precisions() const {
    std::vector<Precision> supported;
    for (const Precision& precision : kPrecisions) {
      if (supports(device(), precision.type, precision.math)) supported.push_back(precision);
    }
    return supported;
  }

  ::testing::AssertionResult gemm_is_right(const GemmCase& given) const {
    return Trial(stream(), given).check();
  }
  ::testing::AssertionResult conv_is_right(const ConvCase& given) const {
    return Trial(stream(), given).check();
  }
};

}  // namespace warpfuse::linalg
