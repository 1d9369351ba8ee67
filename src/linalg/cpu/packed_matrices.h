// Weights, laid out once in the order in which multiply_tile reads them.
#pragma once

#include <cstdint>

#include "linalg/cpu/tile_product.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::linalg {

/// Matrices of one shape, one after another in memory, so that multiplying by one fetches the start of the
/// next. Zeros fill their columns up to a multiple of kLineFloats.
class PackedMatrices {
 public:
  /// Each must be `set` before it is used. `device` is the CPU.
  PackedMatrices(const Device& device, int64_t count, int64_t rows, int64_t cols);
  /// Just this one.
  PackedMatrices(const Device& device, MatrixView<const float> matrix);

  /// The rows of `matrix` are contiguous.
  void set(int64_t index, MatrixView<const float> matrix);

  int64_t rows() const { return rows_; }
  int64_t padded_cols() const { return padded_cols_; }
  int64_t size_bytes() const { return values_.size() * int64_t{sizeof(float)}; }

  /// Sets `c` to `a` times the columns from `first_col` on, on the calling thread. They start at a multiple
  /// of kWidestPanel, and end at another or at padded_cols().
  void multiply(MatrixView<const float> a, MatrixView<float> c, int64_t index = 0,
                int64_t first_col = 0) const;

 private:
  float* panel(int64_t index, int64_t first_col) const;

  int64_t rows_;
  int64_t padded_cols_;
  int64_t panel_width_ = best_panel_width();
  Buffer<float> values_;
};

}  // namespace warpfuse::linalg
