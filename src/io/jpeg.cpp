// libjpeg's error handler must not return. Ours throws: its frames unwind, and own nothing that its struct
// does not.

// Each of these needs the one before it.
// clang-format off
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <memory>

#include "io/bytes.h"
#include "io/image_formats.h"

namespace warpfuse::io {
namespace {

using namespace std::literals;

// Huffman coding spends a bit or more on each 8x8 block; this allows as much again for subsampling.
constexpr int64_t kMaxPixelsPerByte = 1024;
constexpr int kExifMarker = JPEG_APP0 + 1;

[[noreturn]] void throw_jpeg_error(j_common_ptr jpeg) {
  if (jpeg->err->msg_code == JWRN_JPEG_EOF) throw FileError(kTruncated);
  char message[JMSG_LENGTH_MAX];
  jpeg->err->format_message(jpeg, message);
  throw_damaged("JPEG", message);
}

/// libjpeg only warns when it invents pixels. The warnings let through are quirks of real cameras.
void throw_if_pixels_are_lost(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                        code == JWRN_NOT_SEQUENTIAL || code == JWRN_ADOBE_XFORM;
  if (level < 0 && !harmless) throw_jpeg_error(jpeg);
}

/// Looks in the first directory of EXIF's TIFF structure. Bytes past its end read as zeros: broken metadata
/// is common, and no reason to refuse a photograph.
int tiff_orientation(std::string_view tiff) {
  constexpr uint64_t kOrientationTag = 0x112;
  constexpr uint64_t kEntryBytes = 12;
  const auto number = [&](uint64_t offset, int size) {
    uint64_t value = 0;
    for (int i = 0; i < size && offset + size <= tiff.size(); ++i) {
      value = value << 8 | static_cast<uint8_t>(tiff[offset + (tiff.starts_with("MM") ? i : size - 1 - i)]);
    }
    return value;
  };
  const uint64_t directory = number(4, 4);
  for (uint64_t i = 0; i < number(directory, 2); ++i) {
    const uint64_t entry = directory + 2 + i * kEntryBytes;
    if (number(entry, 2) == kOrientationTag) return static_cast<int>(number(entry + 8, 2));
  }
  return 1;
}

int exif_orientation(const jpeg_decompress_struct& jpeg) {
  constexpr std::string_view kExifSignature = "Exif\0\0"sv;
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kExifSignature)) return tiff_orientation(data.substr(kExifSignature.size()));
  }
  return 1;
}

}  // namespace

Image decode_jpeg(std::string_view bytes) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors)};
  errors.error_exit = throw_jpeg_error;
  errors.emit_message = throw_if_pixels_are_lost;
  jpeg_create_decompress(&jpeg);
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(&jpeg,
                                                                                  jpeg_destroy_decompress);

  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, kExifMarker, UINT16_MAX);
  jpeg_read_header(&jpeg, TRUE);
  if (jpeg.out_color_space == JCS_CMYK) throw FileError("CMYK JPEGs are not supported; convert it to RGB");
  Image image{.width = jpeg.image_width, .height = jpeg.image_height, .channels = jpeg.num_components};
  check_image_size(image.width, image.height);
  if (jpeg.arith_code == FALSE)
    check_holds(bytes, image.width * image.height / kMaxPixelsPerByte, image.width, image.height);
  if (jpeg.out_color_space == JCS_UNKNOWN)
    throw_damaged("JPEG", fmt::format("{} colour components", image.channels));
  const int orientation = exif_orientation(jpeg);

  auto& samples = image.samples.emplace<std::vector<uint8_t>>(image.width * image.height * image.channels);
  jpeg_start_decompress(&jpeg);
  for (int64_t y = 0; y < image.height; ++y) {
    JSAMPROW row = &samples[y * image.width * image.channels];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  return upright(std::move(image), orientation);
}

}  // namespace warpfuse::io
