#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "warpfuse/base/error.h"

namespace warpfuse::io {

inline constexpr int64_t kMaxNpyBytes = int64_t{1} << 34;

struct NpyArray {
  std::vector<int64_t> shape;
  std::vector<float> values;  ///< in C order
};

/// Reads a NumPy file of little-endian float32 in C order. Throws FileError for any other.
NpyArray read_npy(const std::filesystem::path& path);

}  // namespace warpfuse::io
