// Conversions between evenly spaced elements of any type and the floats or doubles that the CPU computes in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <type_traits>

#include "linalg/problem.h"

namespace warpfuse::linalg {

template <class Byte>
struct Run {
  Type type;
  Byte* first;
  /// In elements.
  int64_t stride;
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
auto run_of(Void* data, const Layout& layout, const Place& start, Along along) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  const int64_t offset =
      start.matrix * layout.batch_stride + start.row * layout.row_stride + start.col * layout.col_stride;
  return Run<Byte>{layout.type, static_cast<Byte*>(data) + offset * bytes_of(layout.type),
                   along == Along::kRow ? layout.col_stride : layout.row_stride};
}

/// The way in which the elements of `rows` x `cols` are best taken: that of the smaller stride, unless its
/// runs would be too short to repay their setting up.
inline Along quickest_way(const Layout& layout, int64_t rows, int64_t cols) {
  constexpr int64_t kShort = 4;
  if (std::min(rows, cols) < kShort) return rows > cols ? Along::kColumn : Along::kRow;
  return std::abs(layout.row_stride) < std::abs(layout.col_stride) ? Along::kColumn : Along::kRow;
}

void widen(const Run<const std::byte>& from, std::span<float> to);
void widen(const Run<const std::byte>& from, std::span<double> to);

/// These round as store_number does.
void narrow(std::span<const float> from, const Run<std::byte>& to);
void narrow(std::span<const double> from, const Run<std::byte>& to);

}  // namespace warpfuse::linalg
