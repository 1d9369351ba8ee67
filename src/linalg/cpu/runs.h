// Conversions between evenly spaced elements of any type and the floats or doubles that the CPU computes in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "linalg/problem.h"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::linalg {

/// Strides count elements.
template <class Byte>
struct Runs {
  Type type;
  Byte* first;
  /// Within a run.
  int64_t stride;
  /// From one run to the next.
  int64_t run_stride;
};

/// An element of a batch of matrices.
struct Place {
  int64_t matrix;
  int64_t row;
  int64_t col;
};

enum class Along { kRow, kColumn };

/// From `start` on, in the matrices that begin at `data`.
template <class Void>
auto runs_of(Void* data, const Layout& layout, const Place& start, Along along) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  const int64_t offset =
      start.matrix * layout.batch_stride + start.row * layout.row_stride + start.col * layout.col_stride;
  Runs<Byte> runs{layout.type, static_cast<Byte*>(data) + offset * bytes_of(layout.type), layout.col_stride,
                  layout.row_stride};
  if (along == Along::kColumn) std::swap(runs.stride, runs.run_stride);
  return runs;
}

/// The way in which the elements of `rows` x `cols` are best taken: that of the smaller stride, unless its
/// runs would be too short to repay their setting up.
inline Along quickest_way(const Layout& layout, int64_t rows, int64_t cols) {
  constexpr int64_t kShort = 4;
  if (std::min(rows, cols) < kShort) return rows > cols ? Along::kColumn : Along::kRow;
  return std::abs(layout.row_stride) < std::abs(layout.col_stride) ? Along::kColumn : Along::kRow;
}

/// A run for each row of `to`. Those rows are contiguous.
void widen(const Runs<const std::byte>& from, const MatrixView<float>& to);
void widen(const Runs<const std::byte>& from, const MatrixView<double>& to);

/// The reverse. These round as store_number does.
void narrow(const MatrixView<const float>& from, const Runs<std::byte>& to);
void narrow(const MatrixView<const double>& from, const Runs<std::byte>& to);

}  // namespace warpfuse::linalg
