// Matrix products and convolutions with fused epilogues. docs/gemm.md has the types, limits and precision.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "warpfuse/linalg/array.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::linalg {

/// D = activation(alpha * row_scale * col_scale * product + beta * C + bias), rounded once to D's type.
/// The arrays may have any type. One that overlaps D must be the very same view.
struct Epilogue {
  float alpha = 1;
  float beta = 1;
  /// Broadcast to D's shape, as NumPy would. It may be D itself. With a beta of 0 it is not read.
  std::optional<ConstArray> c;
  /// Broadcast likewise, so [N] has a value for each column or filter, and [M, 1] one for each row.
  std::optional<ConstArray> bias;
  /// Broadcast to D's shape without its last axis: [M] or [batch, M], or for a convolution [N, P, Q].
  std::optional<ConstArray> row_scale;
  /// [N] or [batch, N]; for a convolution [K].
  std::optional<ConstArray> col_scale;
  Activation activation = Activation::kNone;
};

/// A is [M, K], B is [K, N] and D is [M, N]. D may have a leading batch axis, and then A and B may too.
/// A and B have one type, or two kinds of fp8. D may have any type, and must overlap neither them nor itself.
struct Gemm {
  ConstArray a;
  ConstArray b;
  Array d;
  Epilogue epilogue;
  Math math = Math::kFp32;
};

/// Each pair is for height and width.
struct Stepping {
  std::array<int64_t, 2> stride = {1, 1};
  /// Zeros on each side.
  std::array<int64_t, 2> padding = {0, 0};
  std::array<int64_t, 2> dilation = {1, 1};
};

/// Cross-correlation, as in every neural network. The input is [N, H, W, C], the filters are [K, R, S, C] and
/// the output is [N, P, Q, K]. It is far faster if, in the output and the epilogue's arrays, an image's
/// pixels are evenly spaced. Types and overlaps are as for Gemm.
struct Conv2d {
  ConstArray input;
  ConstArray filters;
  Array output;
  Stepping stepping;
  Epilogue epilogue;
  Math math = Math::kFp32;
};

/// [N, P, Q, K]. Throws ShapeError if the arguments do not fit each other.
std::array<int64_t, 4> conv2d_shape(const ConstArray& input, const ConstArray& filters,
                                    const Stepping& stepping);

/// No context's workspace on a GPU grows beyond this.
inline constexpr int64_t kMaxWorkspaceBytes = int64_t{256} << 20;

/// Runs products on one device, and keeps their plans and a workspace. Because of that workspace, calls that
/// could run at the same time, from two threads or on two streams, need a context each.
///
/// The first call with some shapes, strides and types may compile and allocate. Later ones do neither, and
/// can be recorded in a graph, which the context must outlive.
class Context {
 public:
  explicit Context(Device device);
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  /// These queue the work on `stream`. They throw ShapeError for arrays that do not fit each other,
  /// ConfigError for types that do not, and DeviceError for a type that the device lacks.
  void gemm(const Stream& stream, const Gemm& arguments);
  void conv2d(const Stream& stream, const Conv2d& arguments);

  int64_t workspace_bytes() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace warpfuse::linalg
