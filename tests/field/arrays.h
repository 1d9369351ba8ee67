// Test data: placing it on a device between guards and comparing it.
#pragma once

#include <cmath>
#include <random>
#include <span>
#include <vector>

#include "field/bench/trial_data.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {

enum class Strides { kPacked, kPaddedAndUnaligned, kColumnMajor, kReversed };
inline constexpr Strides kAllStrides[] = {Strides::kPacked, Strides::kPaddedAndUnaligned,
                                          Strides::kColumnMajor, Strides::kReversed};

/// A matrix on a device, with NaNs all round it. They spoil any result that reads them.
class GuardedMatrix {
 public:
  /// Of NaNs, for a result.
  GuardedMatrix(const Stream& stream, int64_t rows, int64_t cols, Strides strides = Strides::kPacked);
  GuardedMatrix(const Stream& stream, std::span<const float> row_major_values, int64_t cols,
                Strides strides = Strides::kPacked);
  /// One packed row, for parameters and their gradients.
  GuardedMatrix(const Stream& stream, std::span<const float> values);

  MatrixView<float> view() const { return view_in(buffer_.data()); }
  std::span<float> span() const { return {view().data, static_cast<size_t>(shape_.rows() * shape_.cols())}; }
  // Both are in row-major order.
  void upload(std::span<const float> values);
  /// Fails the test if a guard was overwritten.
  Floats download() const;

 private:
  MatrixView<float> view_in(float* memory) const;

  Stream stream_;
  MatrixView<float> shape_;
  int64_t offset_;
  Buffer<float> buffer_;
};

/// `norm(actual - expected) / norm(expected)`; 0 if they are equal, and infinite if their sizes differ.
template <class Actual, class Expected>
double relative_error(const Actual& actual, const Expected& expected) {
  if (actual.size() != expected.size()) return HUGE_VAL;
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    error += std::pow(double{actual[i]} - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

template <class T>
std::span<const T> part(const std::vector<T>& values, int64_t first, int64_t count) {
  return std::span(values).subspan(first, count);
}

}  // namespace warpfuse::field
