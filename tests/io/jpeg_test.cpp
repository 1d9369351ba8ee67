#include "io/fixture.h"

// It needs <cstdio> before it.
#include <jpeglib.h>

namespace warpfuse::io {
namespace {

using namespace std::literals;

constexpr int kBlock = 16;

struct JpegSpec {
  J_COLOR_SPACE space = JCS_GRAYSCALE;
  int channels = 1;
  bool progressive = false;
  std::string exif;
};

/// Flat blocks, which JPEG keeps well, that are 1 2 3 above 4 5 6, times 30, plus 10 for each channel.
std::string make_jpeg(const JpegSpec& spec) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&jpeg);
  unsigned char* data = nullptr;
  size_t size = 0;
  jpeg_mem_dest(&jpeg, &data, &size);
  jpeg.image_width = 3 * kBlock;
  jpeg.image_height = 2 * kBlock;
  jpeg.input_components = spec.channels;
  jpeg.in_color_space = spec.space;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  if (spec.progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  const std::string exif = "Exif\0\0"s + spec.exif;
  jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()), exif.size());
  for (int y = 0; y < 2 * kBlock; ++y) {
    std::vector<uint8_t> row;
    for (int x = 0; x < 3 * kBlock; ++x) {
      for (int c = 0; c < spec.channels; ++c) row.push_back((y / kBlock * 3 + x / kBlock + 1) * 30 + 10 * c);
    }
    JSAMPROW start = row.data();
    jpeg_write_scanlines(&jpeg, &start, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string bytes(data, data + size);
  std::free(data);
  return bytes;
}

/// The blocks' numbers, row by row.
std::string blocks_of(const Image& image) {
  std::string text;
  for (int64_t y = 0; y < image.height; y += kBlock) {
    for (int64_t x = 0; x < image.width; x += kBlock) {
      text += std::to_string((std::get<0>(image.samples)[(y * image.width + x) * image.channels] + 15) / 30);
    }
    text += '/';
  }
  return text;
}

using JpegTest = IoTest;

TEST_F(JpegTest, ReadsGreyAndColourInEitherOrderOfScans) {
  for (const bool progressive : {false, true}) {
    const Image grey = decode(make_jpeg({.progressive = progressive}));
    EXPECT_EQ(grey.channels, 1);
    EXPECT_EQ(blocks_of(grey), "123/456/");
    const Image colour = decode(make_jpeg({JCS_RGB, 3, progressive}));
    EXPECT_EQ(blocks_of(colour), "123/456/");
    for (int c = 0; c < 3; ++c) EXPECT_NEAR(std::get<0>(colour.samples)[c], 30 + 10 * c, 2);
  }
}

TEST_F(JpegTest, AppliesEachOrientationInEitherByteOrder) {
  const char* expected[] = {"123/456/",  "123/456/",  "321/654/",  "654/321/",  "456/123/",
                            "14/25/36/", "41/52/63/", "63/52/41/", "36/25/14/", "123/456/"};
  for (char orientation = 0; orientation < 10; ++orientation) {
    const std::string little = "II*\0\10\0\0\0\1\0\x12\1\3\0\1\0\0\0"s + orientation + "\0\0\0"s;
    const std::string big = "MM\0*\0\0\0\10\0\1\1\x12\0\3\0\0\0\1\0"s + orientation + "\0\0"s;
    for (const std::string& exif : {little, big}) {
      EXPECT_EQ(blocks_of(decode(make_jpeg({JCS_RGB, 3, false, exif}))), expected[int{orientation}]);
    }
  }
}

TEST_F(JpegTest, RefusesCmykByName) {
  EXPECT_THAT(decoding(make_jpeg({JCS_CMYK, 4})), refused("CMYK", "RGB"));
}

TEST_F(JpegTest, ChecksTheClaimedSize) {
  std::string bytes = make_jpeg({});
  const size_t size_at = bytes.find("\xff\xc0") + 5;
  EXPECT_THAT(decoding(bytes.replace(size_at, 4, "\xf0\0\xf0\0"s)), refused("61440x61440", "limit"));
  EXPECT_THAT(decoding(bytes.replace(size_at, 4, "\x30\0\x30\0"s)), refused("cannot hold 12288x12288"));
}

TEST_F(JpegTest, AnEarlyEndMarkerDoesNotHideMissingPixels) {
  const std::string bytes = make_jpeg({});
  EXPECT_THAT(decoding(bytes.substr(0, bytes.size() - 12) + "\xff\xd9"), refused("premature end"));
}

TEST_F(JpegTest, SurvivesDamage) {
  for (const bool progressive : {false, true}) expect_survives_damage(make_jpeg({JCS_RGB, 3, progressive}));
}

}  // namespace
}  // namespace warpfuse::io
