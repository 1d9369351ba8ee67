#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "warpfuse/base/error.h"

namespace warpfuse::io {

inline constexpr int64_t kMaxImageSide = 1 << 16;
inline constexpr int64_t kMaxImagePixels = 1 << 28;
inline constexpr int64_t kMaxImageFileBytes = INT32_MAX;

/// Samples as a file stores them, with no colour conversion: rows from the top, a pixel's channels together.
struct Image {
  int64_t width = 0;
  int64_t height = 0;
  /// 1: grey. 2: grey and alpha. 3: RGB. 4: RGB and alpha.
  int channels = 0;
  std::variant<std::vector<uint8_t>, std::vector<uint16_t>, std::vector<float>> samples;

  /// 8, 16, or 32 for floats.
  int bit_depth() const { return 8 << samples.index(); }

  bool operator==(const Image&) const = default;
};

/// Throws ShapeError if an image of this size would be empty or past the limits.
void check_image_size(int64_t width, int64_t height);
/// Throws ShapeError unless the size is allowed and there are just enough samples.
void check(const Image& image);

/// Reads PNG, JPEG, EXR, Radiance HDR and BMP, known by their contents, and TGA, known by its extension.
/// Palettes are expanded and a JPEG's EXIF orientation is applied. Throws FileError.
Image read_image(const std::filesystem::path& path);

/// The bytes of a PNG file, from 8- or 16-bit samples.
std::string encode_png(const Image& image);
/// The bytes of a lossless EXR file, from float samples.
std::string encode_exr(const Image& image);
/// The bytes of a run-length coded TGA file, from 8-bit samples.
std::string encode_tga(const Image& image);

}  // namespace warpfuse::io
