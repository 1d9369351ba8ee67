#include <gmock/gmock.h>

#include <algorithm>
#include <utility>

#include "materials.h"
#include "reference.h"
#include "support/backends.h"
#include "texture/samples.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::texture {
namespace {

class TextureDecoderTest : public testing::BackendTest {
 protected:
  /// In 8-bit levels. The weights have 15 bits in the file, and a GPU's sums 11.
  double tolerance() const { return device().is_gpu() ? 0.5 : 0.1; }

  void expect_texel(const RandomSet& set, Place place, std::span<const double> texel, double rounding) const {
    const std::vector<double> outputs = set.reference.outputs(place);
    for (size_t i = 0; i < texel.size(); ++i) {
      ASSERT_NEAR(255 * texel[i], 255 * std::clamp(0.5 + outputs[i] / 8, 0.0, 1.0), tolerance() + rounding)
          << "channel " << i << " at " << place.x << ", " << place.y << " of mip " << place.mip;
    }
  }

  template <class Sample>
  void expect_region(const RandomSet& set, Decoder& decoder, const Region& region) const {
    constexpr int kGuards = 37;
    constexpr Sample kGuard = 123;
    const int channels = decoder.set().info().channels, count = region.width * region.height;
    const Buffer<Sample> buffer(stream(), std::vector<Sample>(count * channels + 2 * kGuards, kGuard));
    decoder.decode(stream(), region, buffer.data() + kGuards);
    const std::vector<Sample> all = buffer.download(stream());
    EXPECT_EQ(std::count(all.begin(), all.begin() + kGuards, kGuard) +
                  std::count(all.end() - kGuards, all.end(), kGuard),
              2 * kGuards);
    std::vector<double> texel(channels);
    for (int i = 0; i < count && !HasFailure(); ++i) {
      for (int channel = 0; channel < channels; ++channel)
        texel[channel] = static_cast<double>(all[kGuards + i * channels + channel]) / unit_sample<Sample>();
      expect_texel(set, {region.x + i % region.width, region.y + i / region.width, region.mip}, texel,
                   sizeof(Sample) == 1 ? 0.5 : 0.002);
    }
  }

  void expect_samples(const RandomSet& set, Decoder& decoder, int count) const {
    std::mt19937 random(count);
    const Geometry& geometry = set.reference.geometry;
    std::vector<Place> inside, asked;
    for (int i = 0; i < count; ++i) {
      const int level = static_cast<int>(random() % (geometry.mips + 2)) - 1,
                mip = std::clamp(level, 0, geometry.mips - 1);
      const int width = geometry.mip[mip].width, height = geometry.mip[mip].height;
      const auto [x, y, own] = inside.emplace_back(
          Place{static_cast<int>(random() % width), static_cast<int>(random() % height), mip});
      asked.push_back({x + (i % 7 - 3) * width, y + (i % 5 - 2) * height, level});
    }
    const int channels = decoder.set().info().channels;
    const Buffer<float> texels(stream(), std::vector<float>(count * channels + 1, -1));
    const Buffer<Place> places(stream(), asked);
    decoder.sample(stream(), places.data(), count, texels.data());
    const std::vector<float> all = texels.download(stream());
    EXPECT_EQ(all.back(), -1);
    const std::vector<double> wide(all.begin(), all.end());
    for (int i = 0; i < count && !HasFailure(); ++i)
      expect_texel(set, inside[i], std::span(wide).subspan(size_t{1} * i * channels, channels), 0);
  }

  void expect_matches_reference(const Geometry& geometry, Shape shape, int channels) const {
    for (const bool is_fixed_rate : {false, true}) {
      SCOPED_TRACE(is_fixed_rate ? "fixed rate" : "variable rate");
      const RandomSet set(geometry, shape, channels, is_fixed_rate, channels);
      Decoder decoder(device(), TextureSet(set.bytes));
      for (int mip = geometry.mips - 1; mip >= 0; --mip)
        expect_region<float>(set, decoder, decoder.whole(mip));
      if (is_fixed_rate || !device().is_gpu()) expect_samples(set, decoder, 1001);
    }
  }
};
WARPFUSE_ON_EVERY_BACKEND(TextureDecoderTest);

TEST_P(TextureDecoderTest, TheSmallestShape) { expect_matches_reference({1, 1, 1}, kSmallestShape, 1); }
TEST_P(TextureDecoderTest, TheLargestShape) { expect_matches_reference({48, 32, 2}, {120, 0, 64}, 16); }
TEST_P(TextureDecoderTest, OddSizesWithAllMips) { expect_matches_reference({141, 35, 8}, {40, 32, 48}, 9); }
TEST_P(TextureDecoderTest, OneColumn) { expect_matches_reference({1, 300, 3}, {16, 8, 32}, 8); }

TEST_P(TextureDecoderTest, AnyRegionInAnyType) {
  const RandomSet set({300, 150, 2}, {16, 8, 32}, 3, false, 1);
  std::mt19937 random(2);
  for (int i = 0; i < 24; ++i) {
    // A new one has no latents left from the last region.
    Decoder decoder(device(), TextureSet(set.bytes));
    Region region = decoder.whole(i % 2);
    const auto narrow = [&](int& first, int& size) {
      const int all = std::exchange(size, 1 + static_cast<int>(random() % 40));
      first = std::clamp(static_cast<int>(random() % (all + 60)) - 50, 0, all - size);
    };
    narrow(region.x, region.width);
    narrow(region.y, region.height);
    if (i % 3 == 0) expect_region<uint8_t>(set, decoder, region);
    if (i % 3 == 1) expect_region<uint16_t>(set, decoder, region);
    if (i % 3 == 2) expect_region<float>(set, decoder, region);
    const auto texel = decoder.texel({region.x, region.y, region.mip});
    expect_texel(set, {region.x, region.y, region.mip}, std::vector<double>(texel.begin(), texel.begin() + 3),
                 0);
  }
}

TEST_P(TextureDecoderTest, NamesWhatTheSetLacks) {
  using ::testing::HasSubstr, ::testing::ThrowsMessage;
  Decoder decoder(device(), TextureSet(RandomSet({20, 10, 2}, kSmallestShape, 1, false, 1).bytes));
  float* none = nullptr;
  EXPECT_THAT([&] { decoder.texel({0, 0, 2}); }, ThrowsMessage<ShapeError>(HasSubstr("no mip 2")));
  EXPECT_THAT([&] { decoder.texel({10, 0, 1}); }, ThrowsMessage<ShapeError>(HasSubstr("10x5")));
  EXPECT_THROW(decoder.decode(stream(), {1, 0, INT32_MAX, 1, 0}, none), ShapeError);
  EXPECT_THROW(decoder.decode(stream(), {0, -1, 1, 1, 0}, none), ShapeError);
  decoder.decode(stream(), {20, 0, 0, 10, 0}, none);
  if (!device().is_gpu()) return;
  EXPECT_THAT([&] { decoder.sample(stream(), nullptr, 1, none); },
              ThrowsMessage<ConfigError>(HasSubstr("fixed rate")));
}

}  // namespace
}  // namespace warpfuse::texture
