// The CPU's working matrices. The samples of a tile lie side by side, one in each SIMD lane, so every formula
// vectorises alike and no width needs padding. Lanes beyond a short tile's samples hold whatever was there
// before: they are computed like the others, and left out of every sum over samples.
#pragma once

#include <string>
#include <type_traits>

#include "field/cpu/tiling.h"
#include "field/formulas/dual.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {

/// Whether a pass computes with floats or with Dual<float>.
enum class Order { kFirst, kSecond };

/// A window on consecutive columns of kTileRows numbers.
struct Columns {
  float* values = nullptr;
  float* tangents = nullptr;  ///< null in first order
  int64_t count = 0;

  Order order() const { return tangents != nullptr ? Order::kSecond : Order::kFirst; }
  int64_t size() const { return count * kTileRows; }
  Columns slice(int64_t first, int64_t n) const {
    return {values + first * kTileRows, tangents != nullptr ? tangents + first * kTileRows : nullptr, n};
  }
  Columns operator[](int64_t col) const { return slice(col, 1); }

  /// What a backward pass leaves as its result, as in highest_order().
  float* highest_order() const { return tangents != nullptr ? tangents : values; }
  /// `values` or `tangents`, with a row for each of the first `rows` samples.
  MatrixView<float> matrix(float* plane, int64_t rows) const {
    return {plane, {rows, count}, {1, kTileRows}};
  }

  /// `index` runs down the first column, and on through the others.
  template <class T>
  WARPFUSE_INLINE T get(int64_t index) const {
    if constexpr (std::is_same_v<T, float>) {
      return values[index];
    } else {
      return {values[index], tangents[index]};
    }
  }
  WARPFUSE_INLINE void set(int64_t index, float x) const { values[index] = x; }
  WARPFUSE_INLINE void set(int64_t index, Dual<float> x) const {
    values[index] = x.value;
    tangents[index] = x.tangent;
  }

  void fill(float constant) const;
  void copy_from(Columns other) const;
  /// From a caller's arrays, of up to kTileRows rows. Tangents that are not given are zero.
  void load(MatrixView<const float> from, MatrixView<const float> from_tangents = {}) const;
  /// Copies highest_order() to a caller's array, unless that is null.
  void store(MatrixView<float> to) const;
};

/// Room for columns, which takes memory once a call needs it.
class ColumnBuffer {
 public:
  ColumnBuffer(Device device, std::string purpose)
      : device_(std::move(device)), purpose_(std::move(purpose)) {}

  /// Ends the life of the columns given before.
  Columns reserve(int64_t count, Order order);

 private:
  Device device_;
  std::string purpose_;
  Buffer<float> memory_;
};

/// Calls `visit(i)` for each i below `count`, in SIMD lanes. No call may read what another writes.
template <class Visit>
WARPFUSE_INLINE void for_lanes(int64_t count, const Visit& visit) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) visit(i);
}

}  // namespace warpfuse::field
