#include "arrays.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace warpfuse::field {
namespace {

constexpr uint32_t kGuardBits = 0x7fc12345;  // a NaN that no arithmetic makes
constexpr auto kGuard = std::bit_cast<float>(kGuardBits);
constexpr int64_t kMargin = 1024;

}  // namespace

GuardedMatrix::GuardedMatrix(const Stream& stream, int64_t rows, int64_t cols, Strides strides)
    : stream_(stream), shape_(row_major<float>(nullptr, rows, cols)), offset_(kMargin) {
  int64_t size = rows * cols;
  if (strides == Strides::kPaddedAndUnaligned) {
    shape_.stride[0] += 3;
    size += 3 * rows;
    offset_ += 1;
  } else if (strides == Strides::kColumnMajor) {
    shape_ = column_major<float>(nullptr, rows, cols);
    shape_.stride[1] += 1;
    size += cols;
  } else if (strides == Strides::kReversed) {
    shape_.stride[0] = -cols;
    shape_.stride[1] = -1;
    offset_ += size - 1;
  }
  buffer_ = Buffer<float>(stream, Floats(size + 2 * kMargin, kGuard));
}

GuardedMatrix::GuardedMatrix(const Stream& stream, std::span<const float> row_major_values, int64_t cols,
                             Strides strides)
    : GuardedMatrix(stream, std::ssize(row_major_values) / cols, cols, strides) {
  upload(row_major_values);
}

GuardedMatrix::GuardedMatrix(const Stream& stream, std::span<const float> values)
    : GuardedMatrix(stream, 1, std::ssize(values)) {
  upload(values);
}

MatrixView<float> GuardedMatrix::view_in(float* memory) const {
  MatrixView<float> view = shape_;
  view.data = memory + offset_;
  return view;
}

void GuardedMatrix::upload(std::span<const float> values) {
  Floats memory(buffer_.size(), kGuard);
  const auto matrix = view_in(memory.data());
  for (int64_t i = 0; i < matrix.rows(); ++i) {
    for (int64_t j = 0; j < matrix.cols(); ++j) matrix(i, j) = values[i * matrix.cols() + j];
  }
  buffer_.upload(stream_, memory);
}

Floats GuardedMatrix::download() const {
  Floats memory = buffer_.download(stream_);
  const auto matrix = view_in(memory.data());
  Floats values(matrix.rows() * matrix.cols());
  for (int64_t i = 0; i < matrix.rows(); ++i) {
    for (int64_t j = 0; j < matrix.cols(); ++j)
      values[i * matrix.cols() + j] = std::exchange(matrix(i, j), kGuard);
  }
  const auto overwritten = [](float value) { return std::bit_cast<uint32_t>(value) != kGuardBits; };
  EXPECT_EQ(std::ranges::count_if(memory, overwritten), 0) << "guards were overwritten";
  return values;
}

}  // namespace warpfuse::field
