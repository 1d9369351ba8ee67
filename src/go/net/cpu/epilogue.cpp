#include "go/net/cpu/epilogue.h"

#include <algorithm>
#include <cmath>

namespace warpfuse::go {
namespace {

constexpr int64_t kChunkGates = Epilogue::kChunkCols / 2;

/// `turns` has been arranged, and `cols` of it are wanted.
std::vector<float> unit_numbers(std::span<const float> turns, int64_t cols) {
  std::vector<float> table;
  for (int axis = 0; axis < 2; ++axis) {
    for (int coordinate = 0; coordinate < kMaxSide; ++coordinate) {
      for (int64_t col = 0; col < cols; col += 2) {
        const double angle = coordinate * double{turns[col + axis]};
        table.push_back(static_cast<float>(std::cos(angle)));
        table.push_back(static_cast<float>(std::sin(angle)));
      }
    }
  }
  return table;
}

}  // namespace

Epilogue::Epilogue(const Convolve& step)
    : sums_(step.sums),
      cols_(padded(step.outputs()) * (step.is_gated ? 2 : 1)),
      is_gated_(step.is_gated),
      adds_board_bias_(step.adds_board_bias),
      residual_(step.residual),
      raw_(step.raw),
      affine_(step.affine, step.outputs()),
      activated_(step.activated) {
  const std::vector<float> turns = arrange(step.turns);
  const auto last = std::find_if(turns.rbegin(), turns.rend(), [](float turn) { return turn != 0; });
  turning_cols_ = padded(turns.rend() - last);
  turns_ = unit_numbers(turns, turning_cols_);
}

std::vector<float> Epilogue::arrange(std::span<const float> rows) const {
  const int64_t count = std::ssize(rows) / sums_;
  const int64_t gates = sums_ / 2;
  std::vector<float> arranged(count * cols_);
  for (int64_t row = 0; row < count; ++row) {
    const float* from = &rows[row * sums_];
    float* to = &arranged[row * cols_];
    if (!is_gated_) {
      std::copy_n(from, sums_, to);
      continue;
    }
    for (int64_t first = 0; first < gates; first += kChunkGates) {
      const int64_t size = std::min(kChunkGates, gates - first);
      std::copy_n(from + first, size, to + 2 * first);
      std::copy_n(from + gates + first, size, to + 2 * first + padded(size));
    }
  }
  return arranged;
}

void Epilogue::finish(const Pass& pass, int64_t first_point, int64_t first_col, Rows sums) const {
  if (first_col < turning_cols_) {
    const auto table = row_major(turns_.data() + first_col, 2 * kMaxSide, turning_cols_);
    turn_rows(sums.slice(1, 0, std::min(sums.cols(), turning_cols_ - first_col)),
              &pass.group.points[first_point], table, table.slice(0, kMaxSide, kMaxSide));
  }
  if (!is_gated_) return finish_outputs(pass, first_point, first_col, sums);
  for (int64_t col = 0; col < sums.cols(); col += kChunkCols) {
    const Rows chunk = sums.slice(1, col, std::min(kChunkCols, sums.cols() - col));
    gate_rows(chunk);
    finish_outputs(pass, first_point, (first_col + col) / 2, chunk.slice(1, 0, chunk.cols() / 2));
  }
}

void Epilogue::finish_outputs(const Pass& pass, int64_t first_point, int64_t first_channel,
                              Rows values) const {
  const auto part_of = [&](const Tensor& tensor) {
    return pass.rows(tensor, first_point, values.rows()).slice(1, first_channel, values.cols());
  };
  for (int64_t row = 0; adds_board_bias_ && row < values.rows();) {
    const int64_t board = pass.group.points[first_point + row].board;
    const int64_t end = std::min(values.rows(), pass.group.starts[board + 1] - first_point);
    const Rows of_board = values.slice(0, row, end - row);
    add_rows(of_board, repeated(pass.board_bias(board) + first_channel, of_board), of_board);
    row = end;
  }
  if (residual_) {
    const Rows sums = raw_ ? part_of(*raw_) : values;
    add_rows(values, part_of(*residual_), sums);
    values = sums;
  } else if (raw_) {
    const Rows raw = part_of(*raw_);
    for (int64_t row = 0; row < values.rows(); ++row)
      std::copy_n(&values(row, 0), values.cols(), &raw(row, 0));
  }
  if (activated_) apply_affine(affine_, first_channel, values, part_of(*activated_));
}

}  // namespace warpfuse::go
