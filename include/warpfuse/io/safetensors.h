// The safetensors format: named arrays and a map of strings, as Hugging Face's package reads and writes them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "warpfuse/base/error.h"

namespace warpfuse::io {

inline constexpr int64_t kMaxSafetensorsBytes = int64_t{1} << 34;
inline constexpr int64_t kMaxSafetensorsHeaderBytes = 100'000'000;

struct StoredTensor {
  /// The format's name for the element type, such as "F32", "BF16" or "U8".
  std::string dtype;
  std::vector<int64_t> shape;
  /// Little-endian, in C order.
  std::string bytes;

  /// A vector of F32.
  static StoredTensor from_floats(std::span<const float> values);
  /// Throws FileError unless the type is F32.
  std::vector<float> floats() const;

  bool operator==(const StoredTensor&) const = default;
};

struct Safetensors {
  std::map<std::string, std::string> metadata;
  std::map<std::string, StoredTensor> tensors;

  bool operator==(const Safetensors&) const = default;
};

/// Throws FileError unless the tensors' sizes fit their shapes and fill the file exactly.
Safetensors read_safetensors(const std::filesystem::path& path);
/// The bytes of the file. Throws ShapeError if a tensor's size does not fit its shape.
std::string encode_safetensors(const Safetensors& contents);

}  // namespace warpfuse::io
