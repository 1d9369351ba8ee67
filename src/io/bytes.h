// What the decoders share. They see only bytes, and say what is wrong with them; decode_file adds the file's
// name.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "warpfuse/io/file.h"

namespace warpfuse::io {

static_assert(std::endian::native == std::endian::little, "numbers are copied to and from files as they are");

inline constexpr const char* kTruncated = "the file is truncated; copy or export it again";

[[noreturn]] inline void throw_damaged(std::string_view format, std::string_view detail) {
  throw FileError(fmt::format("the {} data is damaged ({}); copy or export the file again", format, detail));
}

/// The `count` bytes at `offset`.
inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t count) {
  if (offset > bytes.size() || count > bytes.size() - offset) throw FileError(kTruncated);
  return bytes.substr(offset, count);
}

/// The little-endian number at `offset`.
template <class T>
T load(std::string_view bytes, uint64_t offset) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof(T)).data(), sizeof(T));
  return value;
}

/// Throws unless the file is long enough to hold the picture that it claims.
inline void check_holds(std::string_view bytes, int64_t least_bytes, int64_t width, int64_t height) {
  if (std::ssize(bytes) >= least_bytes) return;
  throw FileError(
      fmt::format("{} bytes cannot hold {}x{} pixels: {}", bytes.size(), width, height, kTruncated));
}

template <class T>
std::vector<T> load_all(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

inline int64_t array_bytes(std::span<const int64_t> shape, int64_t element_bytes) {
  int64_t total = element_bytes;
  for (const int64_t extent : shape) {
    if (extent < 0 || (extent > 0 && total > INT64_MAX / extent)) {
      throw FileError(
          fmt::format("the shape [{}] is impossible; the file is damaged", fmt::join(shape, ", ")));
    }
    total *= extent;
  }
  return total;
}

/// Calls `read`, and adds the file's name to its errors.
template <class Read>
auto naming_file(const std::filesystem::path& path, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw FileError(fmt::format("cannot read '{}': {}", path.string(), error.what()));
  }
}

template <class Decode>
auto decode_file(const std::filesystem::path& path, int64_t max_bytes, Decode decode) {
  const std::string bytes = read_file(path, max_bytes);
  return naming_file(path, [&] {
    if (bytes.empty()) throw FileError("the file is empty");
    return decode(bytes);
  });
}

}  // namespace warpfuse::io
