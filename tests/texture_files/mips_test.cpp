#include "warpfuse/texture/mips.h"

#include "texture/files/pixels.h"
#include "texture_files/fixture.h"

namespace warpfuse::texture {
namespace {

template <class Sample>
io::Image filled(int width, int height, const std::vector<Sample>& pixel) {
  std::vector<Sample> samples(width * height * pixel.size());
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = pixel[i % pixel.size()];
  return {width, height, static_cast<int>(pixel.size()), samples};
}

template <class Sample>
void expect_constants_stay(const std::vector<Sample>& pixel) {
  std::mt19937 random(1);
  const auto side = [&] { return 1 + static_cast<int>(random() % (1 << random() % 8)); };
  for (int trial = 0; trial < 300; ++trial) {
    const io::Image image = filled(side(), side(), pixel);
    const int width = side(), height = side();
    ASSERT_EQ(resampled(image, width, height, trial % 2 == 0), filled(width, height, pixel))
        << image.width << "x" << image.height << " to " << width << "x" << height;
  }
}

TEST(Resampling, KeepsConstantsAtAnyRatio) {
  expect_constants_stay<uint8_t>({1, 77, 255, 0});
  expect_constants_stay<uint16_t>({1, 40'001, 65'535, 12'345});
  expect_constants_stay<float>({0.3F, 1234.5F, -2});
  EXPECT_EQ(resampled(filled<uint16_t>(9838, 1, {40'001}), 1, 1, false), filled<uint16_t>(1, 1, {40'001}));
}

TEST(Resampling, WrapsAround) {
  EXPECT_EQ(resampled(bytes_image(2, 1, 1, {0, 100}), 4, 1, false), bytes_image(4, 1, 1, {25, 25, 75, 75}));
}

TEST(Mips, AverageColourAsLightAndAlphaAsItIs) {
  const io::Image image = bytes_image(2, 1, 4, {0, 0, 0, 0, 255, 255, 255, 254});
  Material material{{{{"colour", 0, true}, {image}}, {{"data", 4}, {image}}}};
  generate_mips(material);
  EXPECT_EQ(material.textures[0].mips.back(), bytes_image(1, 1, 4, {188, 188, 188, 127}));
  EXPECT_NEAR(std::get<0>(material.textures[1].mips.back().samples)[0], 127.5, 0.5);
}

TEST(Mips, KeepRegionsOfZeroAndOne) {
  std::vector<float> halves(101 * 37);
  for (size_t i = 0; i < halves.size(); ++i) halves[i] = i % 101 < 50 ? 0 : 1;
  for (const int depth : {8, 16, 32}) {
    Material material{{{.mips = {with_depth({101, 37, 1, halves}, depth)}}}};
    generate_mips(material, 0, 2);
    ASSERT_EQ(material.mips(), 7);
    const auto mip = std::get<2>(with_depth(material.textures[0].mips[2], 32).samples);
    for (size_t i = 0; i < mip.size(); ++i) {
      if (const size_t x = i % 25; x < 11 || x > 13) {
        ASSERT_EQ(mip[i], x < 11 ? 0 : 1) << depth << " bits, column " << x;
      }
    }
  }
}

TEST(Mips, RefuseWhatIsNoMaterial) {
  Material material{{{.mips = {random_image<uint8_t>(4, 2, 1)}}}};
  EXPECT_THAT([&] { generate_mips(material, 4); }, refused("4x2", "3 mips"));
  material.textures[0].mips[0].width = 400;
  EXPECT_THROW(generate_mips(material), ShapeError);
}

}  // namespace
}  // namespace warpfuse::texture
