// A product to be timed, described without its memory. Its arrays have no gaps.
#pragma once

#include <array>
#include <cstdint>
#include <variant>

#include "linalg/problem.h"

namespace warpfuse::linalg {

enum class Order { kRowMajor, kColumnMajor };

struct GemmShape {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch = 1;
  Order a = Order::kRowMajor;
  /// As in a linear layer, whose weights have a row for each output.
  Order b = Order::kColumnMajor;
  /// And C's.
  Order d = Order::kRowMajor;
};

struct ConvShape {
  /// N, H, W, C.
  std::array<int64_t, 4> input;
  /// K, R, S, C.
  std::array<int64_t, 4> filters;
  Stepping stepping;
};

struct Case {
  std::variant<GemmShape, ConvShape> shape;
  Type a;
  Type b;
  /// Also that of C and the bias.
  Type d;
  Math math = Math::kFp32;
  float alpha = 1;
  /// With 0 there is no C.
  float beta = 0;
  bool has_bias = false;
  Activation activation = Activation::kNone;
};

/// The inputs' type, but s32 for s8 and bf16 for fp8.
Type usual_output(Type input);

/// A convolution's input, filters and output are A, B and D.
enum Role : int { kA, kB, kC, kBiases, kD, kRoleCount };
template <class T>
using ByRole = std::array<T, kRoleCount>;

/// All of a case's arrays together, which are held on the host as well as on the device.
inline constexpr int64_t kMaxCaseBytes = int64_t{16} << 30;

struct Extent {
  Type type;
  /// 0 for an array that the case lacks.
  int64_t elements;

  int64_t bytes() const { return elements * bytes_of(type); }
};

/// Throws ShapeError if they exceed kMaxCaseBytes, or the filters do not fit the input.
ByRole<Extent> extents_of(const Case& subject);

using Arguments = std::variant<Gemm, Conv2d>;

Arguments arguments_of(const Case& subject, const ByRole<void*>& memory);
const Array& output_of(const Arguments& arguments);
Product product_of(const Arguments& arguments);

/// In aligned memory. Throws as extents_of and as Context's calls do.
Problem problem_of(const Case& subject);

}  // namespace warpfuse::linalg
