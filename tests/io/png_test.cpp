#include <png.h>
#include <zlib.h>

#include "io/fixture.h"

namespace warpfuse::io {
namespace {

struct PngSpec {
  int width;
  int height = 1;
  int bits = 8;
  int type = PNG_COLOR_TYPE_GRAY;
  int interlace = PNG_INTERLACE_NONE;
  std::vector<uint8_t> rows;
  /// Adds chunks.
  std::function<void(png_structp, png_infop)> extra = [](png_structp, png_infop) {};
};

std::string make_png(PngSpec spec) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep data, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(data, data + size);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, spec.width, spec.height, spec.bits, spec.type, spec.interlace, 0, 0);
  spec.extra(png, info);
  std::vector<png_bytep> rows(spec.height);
  for (int y = 0; y < spec.height; ++y) rows[y] = &spec.rows[y * spec.rows.size() / spec.height];
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

/// A valid header in front of one pixel's data.
std::string png_claiming(uint32_t side) {
  std::string bytes = make_png({.width = 1, .rows = {0}});
  auto* header = reinterpret_cast<png_bytep>(&bytes[bytes.find("IHDR")]);
  png_save_uint_32(header + 4, side);
  png_save_uint_32(header + 8, side);
  png_save_uint_32(header + 17, crc32(0, header, 17));
  return bytes;
}

using PngTest = IoTest;

TEST_F(PngTest, ScalesFewBitsUp) {
  EXPECT_EQ(decode(make_png({.width = 4, .bits = 2, .rows = {0b00011011}})),
            bytes_image(4, 1, 1, {0, 85, 170, 255}));
}

TEST_F(PngTest, SixteenBitsAreBigEndian) {
  EXPECT_EQ(decode(make_png({.width = 1, .bits = 16, .rows = {0x12, 0x34}})),
            (Image{1, 1, 1, std::vector<uint16_t>{0x1234}}));
}

TEST_F(PngTest, ExpandsAPaletteAndItsTransparency) {
  const auto palette = [](png_structp png, png_infop info) {
    const png_color colours[] = {{1, 2, 3}, {4, 5, 6}};
    const png_byte alpha = 7;
    png_set_PLTE(png, info, colours, 2);
    png_set_tRNS(png, info, &alpha, 1, nullptr);
  };
  EXPECT_EQ(decode(make_png({.width = 2, .type = PNG_COLOR_TYPE_PALETTE, .rows = {1, 0}, .extra = palette})),
            bytes_image(2, 1, 4, {4, 5, 6, 255, 1, 2, 3, 7}));
}

TEST_F(PngTest, ATransparentGreyBecomesAlpha) {
  const auto key = [](png_structp png, png_infop info) {
    const png_color_16 grey{.gray = 9};
    png_set_tRNS(png, info, nullptr, 0, &grey);
  };
  EXPECT_EQ(decode(make_png({.width = 2, .rows = {8, 9}, .extra = key})),
            bytes_image(2, 1, 2, {8, 255, 9, 0}));
}

TEST_F(PngTest, ReadsInterlacedFiles) {
  const Image image = random_image<uint8_t>(11, 9, 3);
  EXPECT_EQ(decode(make_png({11, 9, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_ADAM7, std::get<0>(image.samples)})),
            image);
}

TEST_F(PngTest, ChecksTheClaimedSize) {
  EXPECT_THAT(decoding(png_claiming(2'000'000)), refused("2000000x2000000", "limit"));
  EXPECT_THAT(decoding(png_claiming(16'000)), refused("cannot hold 16000x16000"));
  const std::string signature_and_header = png_claiming(1).substr(0, 33);
  EXPECT_THAT(decoding(signature_and_header + "\x7f\xff\xff\xf0tEXt and no more"), refused("truncated"));
}

TEST_F(PngTest, AFlatPictureIsNotMistakenForATruncatedOne) {
  EXPECT_EQ(
      decode(make_png({.width = 4000, .height = 4000, .bits = 1, .rows = std::vector<uint8_t>(2'000'000)}))
          .width,
      4000);
}

TEST_F(PngTest, SurvivesDamage) { expect_survives_damage(encode_png(random_image<uint16_t>(5, 4, 3))); }

}  // namespace
}  // namespace warpfuse::io
