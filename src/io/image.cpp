#include "warpfuse/io/image.h"

#include <algorithm>

#include "base/letter_case.h"
#include "io/bytes.h"
#include "io/image_formats.h"

namespace warpfuse::io {

void check_image_size(int64_t width, int64_t height) {
  if (std::min(width, height) < 1)
    throw ShapeError(fmt::format("a picture of {}x{} has no pixels", width, height));
  if (std::max(width, height) > kMaxImageSide || width * height > kMaxImagePixels) {
    throw ShapeError(
        fmt::format("a picture of {}x{} is too large; scale it down to the limit of {} pixels a side "
                    "and {} in all",
                    width, height, kMaxImageSide, kMaxImagePixels));
  }
}

void check(const Image& image) {
  check_image_size(image.width, image.height);
  if (image.channels < 1 || image.channels > 4) {
    throw ShapeError(fmt::format("a picture has 1 to 4 channels, not {}", image.channels));
  }
  const int64_t needed = image.width * image.height * image.channels;
  const int64_t held = std::visit([](const auto& samples) { return std::ssize(samples); }, image.samples);
  if (held != needed) {
    throw ShapeError(fmt::format("a picture of {}x{} with {} channels needs {} samples but has {}",
                                 image.width, image.height, image.channels, needed, held));
  }
}

Image upright(Image image, int orientation) {
  if (orientation < 2 || orientation > 8) return image;
  const bool transposed = orientation >= 5;
  const bool reverse_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool reverse_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;

  const auto turn = [&](auto& samples) {
    const auto stored = samples;
    for (int64_t y = 0; y < image.height; ++y) {
      for (int64_t x = 0; x < image.width; ++x) {
        const int64_t u = reverse_x ? image.width - 1 - x : x;
        const int64_t v = reverse_y ? image.height - 1 - y : y;
        const int64_t place = transposed ? u * image.height + v : v * image.width + u;
        std::copy_n(&stored[(y * image.width + x) * image.channels], image.channels,
                    &samples[place * image.channels]);
      }
    }
  };
  std::visit(turn, image.samples);
  if (transposed) std::swap(image.width, image.height);
  return image;
}

Image read_image(const std::filesystem::path& path) {
  return decode_file(path, kMaxImageFileBytes, [&](std::string_view bytes) {
    if (bytes.starts_with("\x89PNG")) return decode_png(bytes);
    if (bytes.starts_with("\xff\xd8")) return decode_jpeg(bytes);
    if (bytes.starts_with("v/1\x01")) return decode_exr(bytes);
    if (bytes.starts_with("#?")) return decode_hdr(bytes);
    if (bytes.starts_with("BM")) return decode_bmp(bytes);
    if (lower_case(path.extension().string()) == ".tga") return decode_tga(bytes);
    throw FileError("it is not a PNG, JPEG, EXR, HDR, BMP or .tga picture; convert it to one of those");
  });
}

}  // namespace warpfuse::io
