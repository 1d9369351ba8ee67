// Arrays laid out in every way that the library takes, with poison round them and in all their gaps.
#pragma once

#include <cstddef>
#include <optional>
#include <random>
#include <vector>

#include "linalg/bench/float64_product.h"
#include "warpfuse/linalg/array.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::linalg {

/// Sets of axes, counted from the last.
using Axes = unsigned;
inline constexpr Axes kCols = 1;
inline constexpr Axes kRows = 2;
inline constexpr Axes kBatch = 4;
inline constexpr Axes kChannels = 1;
inline constexpr Axes kWidth = 2;
inline constexpr Axes kHeight = 4;
inline constexpr Axes kImages = 8;

/// By default row-major, aligned and with no gaps. An image counts as a matrix with a row for each pixel.
struct Storage {
  bool is_column_major = false;
  /// Elements after each row, or each column.
  int64_t padding = 0;
  /// Elements after each matrix or image.
  int64_t gap = 0;
  /// Elements after each line of an image's pixels.
  int64_t line_gap = 0;
  /// The smallest stride.
  int64_t step = 1;
  /// Elements by which the array misses an aligned address.
  int64_t misalignment = 0;
  /// These have negative strides.
  Axes reversed = 0;
  /// These have stride 0.
  Axes repeated = 0;
  /// These have one element, for the library to broadcast.
  Axes broadcast = 0;
};

inline constexpr Storage kRowMajor = {};
inline constexpr Storage kColumnMajor = {.is_column_major = true};

enum class Values {
  kUniform,   ///< from -1 to 1, or for integers from -128 to 127
  kPositive,  ///< from 0 up, so that rounding errors do not cancel
  kWhole,     ///< from -3 to 3, whose sums are exact however long they are
};

/// For plans, which look at addresses but not at what they hold. Each number is far from the others.
inline void* unread_address(uintptr_t number) {
  return reinterpret_cast<void*>((number + 1) << 50);  // NOLINT(performance-no-int-to-ptr)
}

/// An array on the host, and a copy of it on a device.
class TestArray {
 public:
  /// It starts as poison: NaN, or for integers a large number.
  TestArray(const Device& device, Type type, const std::vector<int64_t>& shape, const Storage& storage);

  void randomise(Values values, std::mt19937& random);
  void upload(const Stream& stream);

  const Array& on_host() const { return on_host_; }
  const Array& on_device() const { return on_device_; }

  /// What work on the device has done to its copy.
  struct Outcome {
    std::vector<std::byte> memory;
    /// Elements that are as they were, or NaN; no more than a few thousand.
    std::vector<Index> suspects;
    /// From the first element, of a byte that has changed though it belongs to none.
    std::optional<int64_t> trespass_bytes;
  };
  Outcome download(const Stream& stream) const;
  double element(const Outcome& outcome, const Index& index) const;

 private:
  std::vector<std::byte> memory_;
  RawBuffer buffer_;
  int64_t first_byte_;
  Array on_host_;
  Array on_device_;
};

}  // namespace warpfuse::linalg
