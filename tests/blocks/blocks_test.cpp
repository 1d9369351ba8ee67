#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "blocks/fixture.h"

namespace warpfuse::texture {
namespace {

using enum BlockFormat;

int channels_held(BlockFormat format) {
  return format == kBc4 ? 1 : format == kBc5 ? 2 : format == kBc1 ? 3 : 4;
}

TEST(BlockFormatTest, NamesParseInAnyCase) {
  for (const BlockFormat format : {kNone, kBc1, kBc2, kBc3, kBc4, kBc5, kBc6, kBc7}) {
    EXPECT_EQ(parse_block_format(block_format_name(format)), format);
  }
  EXPECT_EQ(block_format_name(kBc5), "BC5");
  EXPECT_EQ(parse_block_format("bC7"), kBc7);
  EXPECT_EQ(parse_block_format("bc6h"), kBc6);
  EXPECT_EQ(parse_block_format("NONE"), kNone);
  for (const std::string name : {"", "BC", "BC0", "BC8", "BC77", "astc"}) {
    EXPECT_THAT([&] { parse_block_format(name); }, refused<ConfigError>("'" + name + "'"));
  }
}

TEST(BlockFormatTest, RefusesUnsupportedFormatsByName) {
  const io::Image image = waves(4, 4, 3);
  for (const BlockFormat format : {kNone, kBc2, kBc6}) {
    const auto names_it = refused<ConfigError>(block_format_name(format));
    EXPECT_THAT([&] { check_encodable(format); }, names_it);
    EXPECT_THAT([&] { encode_blocks(image, format, 1); }, names_it);
    EXPECT_THAT([&] { decode_blocks(std::string(16, 0), format, 4, 4, 3); }, names_it);
    EXPECT_THAT([&] { encode_dds({&image, 1}, format, false, 1); }, names_it);
  }
}

TEST(BlockFormatTest, TheNaturalFormatHoldsEveryChannel) {
  EXPECT_EQ(natural_block_format(1), kBc4);
  EXPECT_EQ(natural_block_format(2), kBc5);
  EXPECT_EQ(natural_block_format(3), kBc7);
  EXPECT_EQ(natural_block_format(4), kBc7);
}

RC_GTEST_PROP(BlocksTest, SmoothImagesOfAnyShapeComeBackClose, (uint32_t seed)) {
  const BlockFormat format = *rc::gen::elementOf(std::vector(std::begin(kFormats), std::end(kFormats)));
  const int width = *rc::gen::inRange(1, 80);
  const int height = *rc::gen::inRange(1, 20);
  const io::Image image = waves(width, height, *rc::gen::inRange(1, channels_held(format) + 1), 0, seed);
  const std::string blocks = encode_blocks(image, format, 1);
  RC_ASSERT(std::ssize(blocks) == (width + 3) / 4 * ((height + 3) / 4) * 2 * bits_per_texel(format));
  RC_ASSERT(blocks == encode_blocks(image, format, 3));
  const double least_db = format == kBc1 || format == kBc3 ? 36 : 43;
  RC_ASSERT(psnr(image, decode_blocks(blocks, format, width, height, image.channels)) > least_db);
}

RC_GTEST_PROP(BlocksTest, TransparentAndOpaqueTexelsStayExact, (uint32_t seed)) {
  const int percent_transparent = *rc::gen::element(0, 5, 50, 100);
  const int percent_between = *rc::gen::element(0, 10, 90);
  io::Image image = waves(37, 11, 4, *rc::gen::element(0, 3, 255), seed);
  auto& samples = std::get<Bytes>(image.samples);
  std::mt19937 random(seed);
  const auto happens = [&](int percent) { return static_cast<int>(random() % 100) < percent; };
  for (size_t i = 3; i < samples.size(); i += 4) {
    if (!happens(percent_between)) samples[i] = happens(percent_transparent) ? 0 : 255;
  }
  for (const BlockFormat format : {kBc3, kBc7}) {
    const Bytes result = samples_of(round_trip(image, format));
    for (size_t i = 3; i < samples.size(); i += 4) {
      if (samples[i] == 0 || samples[i] == 255) RC_ASSERT(result[i] == samples[i]);
    }
  }
}

TEST(BlocksTest, ImagesWithoutAlphaAreOpaque) {
  for (const BlockFormat format : kFormats) {
    for (int channels = 1; channels <= (format == kBc1 ? 4 : 3); ++channels) {
      for (const int noise : {0, 2, 255}) {
        const Bytes result = samples_of(round_trip(waves(64, 32, channels, noise), format, 4));
        for (size_t i = 3; i < result.size(); i += 4) ASSERT_EQ(result[i], 255) << block_format_name(format);
      }
    }
  }
}

TEST(BlocksTest, FlatBlocksAreExactOrForFiveBitEndsNearly) {
  for (const BlockFormat format : kFormats) {
    const io::Image image =
        image_of(1024, 4, channels_held(format), [](int x, int, int c) { return (x / 4 + 85 * c) % 256; });
    const double tolerance = format == kBc1 || format == kBc3 ? 2 : 0;
    const Bytes result = samples_of(round_trip(image, format));
    for (size_t i = 0; i < result.size(); ++i) ASSERT_NEAR(result[i], samples_of(image)[i], tolerance);
  }
}

TEST(BlocksTest, ChannelsGoWhereTheHeaderSays) {
  const auto texel = [](BlockFormat format, const Bytes& samples) {
    return samples_of(round_trip({1, 1, static_cast<int>(samples.size()), samples}, format, 4));
  };
  for (const BlockFormat format : {kBc1, kBc3, kBc7}) {
    EXPECT_EQ(texel(format, {255}), Bytes({255, 255, 255, 255}));
    EXPECT_EQ(texel(format, {0, 255}), Bytes({0, 255, 0, 255}));
    EXPECT_EQ(texel(format, {0, 0, 255}), Bytes({0, 0, 255, 255}));
    EXPECT_EQ(texel(format, {255, 0, 0, 9}), Bytes({255, 0, 0, format == kBc1 ? uint8_t{255} : uint8_t{9}}));
  }
  EXPECT_EQ(texel(kBc4, {1, 2, 3, 4}), Bytes({1, 0, 0, 255}));
  EXPECT_EQ(texel(kBc5, {1}), Bytes({1, 0, 0, 255}));
  EXPECT_EQ(texel(kBc5, {1, 2, 3, 4}), Bytes({1, 2, 0, 255}));
}

TEST(BlocksTest, RoundsDeeperSamplesAndClampsFloats) {
  EXPECT_EQ(samples_of(round_trip({1, 1, 4, std::vector<uint16_t>{128, 129, 25700, 65535}}, kBc7)),
            Bytes({0, 1, 100, 255}));
  EXPECT_EQ(samples_of(round_trip({1, 1, 4, std::vector<float>{-1, 0.25F, NAN, INFINITY}}, kBc7)),
            Bytes({0, 64, 0, 255}));
}

TEST(BlocksTest, RefusesShapesThatDoNotFit) {
  EXPECT_THROW(encode_blocks({2, 2, 3, Bytes(11)}, kBc7, 1), ShapeError);
  EXPECT_THAT([] { decode_blocks(std::string(16, 0), kBc7, 5, 4, 3); },
              refused<ShapeError>("32 bytes, not 16"));
  EXPECT_THAT([] { decode_blocks(std::string(16, 0), kBc7, 4, 4, 5); }, refused<ShapeError>("not 5"));
  EXPECT_THROW(decode_blocks("", kBc7, 0, 4, 3), ShapeError);
}

}  // namespace
}  // namespace warpfuse::texture
