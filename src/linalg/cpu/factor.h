#pragma once

#include <optional>

#include "linalg/cpu/runs.h"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::linalg {

/// A or B, as a batch of fp32 matrices with k columns, whatever its type and strides. A convolution's patches
/// are gathered as they are read.
class Factor {
 public:
  Factor(const Layout& layout, int64_t rows, int64_t k);
  /// A matrix of the batch starts `batch_rows` patches after the one before.
  Factor(Type type, const Patches& patches, int64_t batch_rows);

  /// Which of its neighbours lie closest in memory.
  Along grain() const { return grain_; }

  /// Fills `to`, whose rows or columns are contiguous, with the block at `corner`.
  void read(const void* data, const Place& corner, MatrixView<float> to) const;

  /// That block where it lies, which must be as floats.
  MatrixView<const float> in_place(const void* data, const Place& corner, int64_t rows, int64_t cols) const;

  /// That block where it lies if its rows are contiguous floats, or else read into `scratch`, which holds
  /// scratch_floats(rows, cols), and there contiguous in the way of `along`.
  MatrixView<const float> view(const void* data, const Place& corner, int64_t rows, int64_t cols,
                               float* scratch, Along along) const;
  static int64_t scratch_floats(int64_t rows, int64_t cols);

 private:
  void read_with_grain(const void* data, const Place& corner, MatrixView<float> to) const;
  void gather_patches(const void* data, const Place& corner, MatrixView<float> to) const;

  Layout layout_;
  std::optional<Patches> patches_;
  int64_t batch_rows_ = 0;
  Along grain_ = Along::kRow;
};

}  // namespace warpfuse::linalg
