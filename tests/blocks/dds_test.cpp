#include <fmt/format.h>

#include <cstdlib>

#include "blocks/fixture.h"
#include "io/bytes.h"
#include "support/files.h"

namespace warpfuse::texture {
namespace {

using enum BlockFormat;

size_t header_bytes(BlockFormat format) { return format == kBc7 ? 148 : 128; }

std::vector<io::Image> mips_of(int width, int height, int count) {
  std::vector<io::Image> mips(count);
  for (int level = 0; level < count; ++level)
    mips[level] = waves(mip_side(width, level), mip_side(height, level), 4, 30);
  return mips;
}

TEST(DdsTest, HoldsEachMipAfterTheHeader) {
  for (const BlockFormat format : kFormats) {
    for (const int count : {1, 2, 5}) {
      const std::vector<io::Image> mips = mips_of(21, 6, count);
      const std::string file = encode_dds(mips, format, false, 2);
      std::string blocks;
      for (const io::Image& mip : mips) blocks += encode_blocks(mip, format, 1);
      EXPECT_EQ(file.substr(header_bytes(format)), blocks);
      EXPECT_EQ(io::load<int32_t>(file, 20), 24 * 8 * bits_per_texel(format) / 8);
      EXPECT_EQ(io::load<int32_t>(file, 28), count);
      EXPECT_EQ(io::load<int32_t>(file, 108), count == 1 ? 0x1000 : 0x401008);
    }
  }
}

TEST(DdsTest, LabelsBc7AsSrgb) {
  EXPECT_EQ(io::load<int32_t>(encode_dds(mips_of(1, 1, 1), kBc7, false, 1), 128), 98);
  EXPECT_EQ(io::load<int32_t>(encode_dds(mips_of(1, 1, 1), kBc7, true, 1), 128), 99);
}

TEST(DdsTest, RefusesMipsThatAreNoChain) {
  const auto encoding = [](const std::vector<io::Image>& mips) {
    return [=] { encode_dds(mips, kBc1, false, 1); };
  };
  EXPECT_THAT(encoding({}), refused<ShapeError>("no mips"));
  EXPECT_THAT(encoding(mips_of(7, 2, 4)), refused<ShapeError>("at most 3 mips"));
  EXPECT_THAT(encoding({waves(7, 2, 3), waves(4, 1, 3)}), refused<ShapeError>("must be 3x1"));
  EXPECT_THAT(encoding({waves(7, 2, 3), waves(3, 1, 4)}),
              refused<ShapeError>("mip 1 is 3x1 with 4 channels"));
}

/// Pillow, an independent decoder, turns each file into a PNG, which must equal what decode_blocks gives.
class PillowTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::string_view(WARPFUSE_PYTHON).empty()) GTEST_SKIP() << "the build has no Python";
  }

  void add(const std::string& file, BlockFormat format, int width, int height) {
    const size_t bytes = (width + 3) / 4 * ((height + 3) / 4) * 2 * bits_per_texel(format);
    const int channels = format == kBc4 ? 1 : format == kBc5 ? 3 : 4;
    const std::string name =
        fmt::format("{}-{}-{}x{}", expected_.size(), block_format_name(format), width, height);
    io::write_file(directory_ / (name + ".dds"), file);
    expected_.emplace_back(
        name, decode_blocks(file.substr(header_bytes(format), bytes), format, width, height, channels));
  }

  void expect_agreement() const {
    const std::string command =
        fmt::format(R"("{}" "{}" "{}")", WARPFUSE_PYTHON, WARPFUSE_DDS_TO_PNG, directory_.path().string());
    ASSERT_EQ(std::system(command.c_str()), 0) << command;
    for (const auto& [name, image] : expected_)
      EXPECT_TRUE(io::read_image(directory_ / (name + ".png")) == image) << name;
  }

 private:
  testing::TemporaryDirectory directory_;
  std::vector<std::pair<std::string, io::Image>> expected_;
};

TEST_F(PillowTest, OpensOurFiles) {
  for (const BlockFormat format : kFormats) {
    for (const bool is_srgb : {false, true}) {
      for (const auto& [width, height, mips] : {std::array{1, 1, 1}, {3, 9, 4}, {64, 32, 1}, {67, 45, 7}}) {
        add(encode_dds(mips_of(width, height, mips), format, is_srgb, 1), format, width, height);
      }
    }
  }
  expect_agreement();
}

TEST_F(PillowTest, AgreesOnRandomBlocksOfEveryModeAndPartition) {
  std::mt19937 random(1);
  for (const BlockFormat format : kFormats) {
    std::string file =
        encode_dds(std::array{image_of(512, 256, 1, [](int, int, int) { return 0; })}, format, false, 1);
    const std::span blocks = std::span(file).subspan(header_bytes(format));
    for (char& byte : blocks) byte = static_cast<char>(random());
    for (size_t i = 0; format == kBc7 && i < blocks.size(); i += 16) {
      blocks[i] = static_cast<char>((random() | 1) << (i / 16 % 8));
    }
    add(file, format, 512, 256);
  }
  expect_agreement();
}

}  // namespace
}  // namespace warpfuse::texture
