// What follows a convolution's sums, a chunk of columns at a time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "go/net/cpu/layer.h"

namespace warpfuse::go {

class Epilogue {
 public:
  /// A task's sums of so many columns stay near the first-level cache.
  static constexpr int64_t kChunkCols = 2 * linalg::kWidestPanel;

  explicit Epilogue(const Convolve& step);

  /// Of the sums as `finish` takes them: whole cache lines, and each gate in the chunk of what it gates.
  int64_t cols() const { return cols_; }
  /// Rows with a number for each of the step's sums become rows of cols() numbers.
  std::vector<float> arrange(std::span<const float> rows) const;

  /// Takes some points' sums from `first_col` on, which are whole chunks, and spoils them.
  void finish(const Pass& pass, int64_t first_point, int64_t first_col, Rows sums) const;

 private:
  void finish_outputs(const Pass& pass, int64_t first_point, int64_t first_channel, Rows values) const;

  int64_t sums_;
  int64_t cols_;
  bool is_gated_;
  bool adds_board_bias_;
  /// Cosines and sines, as [axis][coordinate][column], up to the last column that turns.
  std::vector<float> turns_;
  int64_t turning_cols_ = 0;
  std::optional<Tensor> residual_;
  std::optional<Tensor> raw_;
  PaddedAffine affine_;
  std::optional<Tensor> activated_;
};

}  // namespace warpfuse::go
