// libpng's error handler must not return. Ours throws: its frames unwind, and own nothing that its structs do
// not.
#include <png.h>

#include "io/bytes.h"
#include "io/image_formats.h"

namespace warpfuse::io {
namespace {

constexpr int64_t kMaxDeflateRatio = 1032;
// Photographs come out a few percent larger than at zlib's default of 6, in a third of the time.
constexpr int kCompressionLevel = 3;

[[noreturn]] void throw_png_error(png_structp /*png*/, const char* message) { throw_damaged("PNG", message); }
void ignore_warning(png_structp /*png*/, const char* /*message*/) {}

struct Reader {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_png_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct Writer {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_png_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
  ~Writer() { png_destroy_write_struct(&png, &info); }
};

void take_bytes(png_structp png, png_bytep destination, size_t count) {
  auto& unread = *static_cast<std::string_view*>(png_get_io_ptr(png));
  std::memcpy(destination, slice(unread, 0, count).data(), count);
  unread.remove_prefix(count);
}

void append_bytes(png_structp png, png_bytep source, size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(source), count);
}

template <class Sample>
std::vector<Sample> read_rows(png_structp png, int64_t height, int64_t row_samples) {
  std::vector<Sample> samples(height * row_samples);
  std::vector<png_bytep> rows(height);
  for (int64_t y = 0; y < height; ++y) rows[y] = reinterpret_cast<png_bytep>(&samples[y * row_samples]);
  png_read_image(png, rows.data());
  png_read_end(png, nullptr);
  return samples;
}

}  // namespace

Image decode_png(std::string_view bytes) {
  const Reader reader;
  const auto [png, info] = std::pair(reader.png, reader.info);
  std::string_view unread = bytes;
  png_set_read_fn(png, &unread, take_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Ours are lower, and explain themselves.
  // Text and colour profiles go unused, and libpng would allocate whatever they claim.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_read_info(png, info);

  Image image{.width = png_get_image_width(png, info), .height = png_get_image_height(png, info)};
  check_image_size(image.width, image.height);
  const auto stored_row_bytes = static_cast<int64_t>(png_get_rowbytes(png, info));
  check_holds(bytes, image.height * stored_row_bytes / kMaxDeflateRatio, image.width, image.height);

  png_set_expand(png);
  png_set_swap(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, info);
  image.channels = png_get_channels(png, info);
  if (png_get_bit_depth(png, info) == 16) {
    image.samples = read_rows<uint16_t>(png, image.height, image.width * image.channels);
  } else {
    image.samples = read_rows<uint8_t>(png, image.height, image.width * image.channels);
  }
  return image;
}

std::string encode_png(const Image& image) {
  check(image);
  if (image.bit_depth() > 16) throw ShapeError("a PNG holds 8- or 16-bit samples, not floats; write an EXR");
  constexpr int kColourTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                  PNG_COLOR_TYPE_RGBA};

  const Writer writer;
  const auto [png, info] = std::pair(writer.png, writer.info);
  std::string bytes;
  png_set_write_fn(png, &bytes, append_bytes, [](png_structp) {});
  png_set_compression_level(png, kCompressionLevel);
  png_set_IHDR(png, info, image.width, image.height, image.bit_depth(), kColourTypes[image.channels - 1],
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  png_set_swap(png);
  const auto* first_row = std::visit(
      [](const auto& samples) { return reinterpret_cast<png_const_bytep>(samples.data()); }, image.samples);
  for (int64_t y = 0; y < image.height; ++y) png_write_row(png, first_row + y * png_get_rowbytes(png, info));
  png_write_end(png, nullptr);
  return bytes;
}

}  // namespace warpfuse::io
