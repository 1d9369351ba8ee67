// NumPy's .npy files. Reading and writing take little memory beyond the values themselves.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "warpfuse/base/error.h"

namespace warpfuse::io {

inline constexpr int64_t kMaxNpyBytes = int64_t{1} << 38;
inline constexpr int64_t kMaxNpyHeaderBytes = 1 << 16;

struct NpyArray {
  /// As a table of samples, in which a vector is one column.
  int64_t rows() const { return shape.empty() ? 1 : shape[0]; }
  int64_t cols() const { return shape.size() < 2 ? 1 : shape[1]; }

  std::vector<int64_t> shape;
  std::vector<float> values;  ///< in C order
};

/// Throws ShapeError unless `array` is a vector or matrix, with as many values as its shape says.
void check_table(const NpyArray& array);

/// Reads float16, float32 or float64, of either byte order, in C or Fortran order. Throws FileError for other
/// types and for damaged files.
NpyArray read_npy(const std::filesystem::path& path);
/// The same, but also refuses what check_table does.
NpyArray read_npy_table(const std::filesystem::path& path);

/// Writes float32, as write_file does. Throws ShapeError if the values do not fill the shape.
void write_npy(const std::filesystem::path& path, const NpyArray& array);

}  // namespace warpfuse::io
