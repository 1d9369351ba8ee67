#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "materials.h"
#include "support/backends.h"
#include "support/files.h"
#include "warpfuse/texture/compress.h"
#include "warpfuse/texture/material_files.h"
#include "warpfuse/texture/mips.h"

namespace warpfuse::texture {
namespace {

using ::testing::ElementsAre, ::testing::HasSubstr, ::testing::IsEmpty, ::testing::ThrowsMessage;

class TextureCodecTest : public testing::BackendTest {
 protected:
  /// Few features keep the CPU quick, and a GPU's kernels few.
  TextureSet compressed(const Material& material, Options options) {
    if (options.steps == 0) options.steps = 120;
    if (options.features == 0) options.features = 24;
    options.on_notice = [this](const std::string& notice) { notices_.push_back(notice); };
    return compress(device(), material, options);
  }

  /// By the test's own device.
  Material decompressed(const TextureSet& set) const { return Decoder(device(), set).decompress(); }
  double psnr(const Material& material, const TextureSet& set) const {
    return compare(material, decompressed(set)).psnr;
  }

  std::vector<std::string> notices_;
};
WARPFUSE_ON_EVERY_BACKEND(TextureCodecTest);

TEST_P(TextureCodecTest, MoreBitsAndMoreStepsGiveBetterPictures) {
  const Material material = usual_material(128, 128);
  for (const bool is_fixed_rate : {false, true}) {
    const TextureSet small =
        compressed(material, {.bits_per_texel = 3.7, .is_fixed_rate = is_fixed_rate, .features = 8});
    const TextureSet large = compressed(material, {.bits_per_texel = 6, .is_fixed_rate = is_fixed_rate});
    const TextureSet hasty =
        compressed(material, {.bits_per_texel = 6, .is_fixed_rate = is_fixed_rate, .steps = 1});
    EXPECT_EQ(large.info().is_fixed_rate, is_fixed_rate);
    EXPECT_THAT(small.bits_per_texel(), ::testing::AllOf(::testing::Le(3.7), ::testing::Gt(3.4)));
    EXPECT_THAT(large.bits_per_texel(), ::testing::AllOf(::testing::Le(6), ::testing::Gt(5.5)));
    EXPECT_LE(hasty.bits_per_texel(), 6);
    // Leaving out just the grain would give 35.2 dB.
    EXPECT_GT(psnr(material, large), 35.2);
    EXPECT_GT(psnr(material, large), psnr(material, small) + 1);
    EXPECT_GT(psnr(material, large), psnr(material, hasty) + 1);
  }
  EXPECT_THAT(notices_, IsEmpty());
}

TEST_P(TextureCodecTest, AnySizeKeepsItsBoundOrSaysThatItCountsLatents) {
  std::mt19937 random(1);
  for (int i = 0; i < 24; ++i) {
    const int width = 1 + static_cast<int>(random() % (i % 3 == 0 ? 5 : 300)),
              height = 2 + static_cast<int>(random() % (i % 4 == 0 ? 3 : 120));
    Material material = usual_material(width, height);
    if (i % 2 == 0) generate_mips(material);
    const double rate = std::exp2(static_cast<double>(random() % 100) / 10 - 5),
                 bytes = std::floor(rate * width * height / 8);
    SCOPED_TRACE(::testing::Message() << width << "x" << height << " at " << rate);
    notices_.clear();
    const TextureSet set = compressed(
        material,
        {.bits_per_texel = rate, .is_fixed_rate = i % 5 == 0, .features = 8, .steps = 1 + i % 7 * 3});
    EXPECT_EQ(decompressed(set).mips(), material.mips());
    EXPECT_LE(set.info().latent_bytes, bytes);
    if (static_cast<double>(set.bytes().size()) <= bytes) continue;
    EXPECT_THAT(notices_, ElementsAre(HasSubstr("latents alone")));
    EXPECT_LT(bytes, 6500);
  }
}

TEST_P(TextureCodecTest, RepeatsBitForBitWhateverTheThreadsAndReports) {
  const Material material = usual_material(112, 96);
  for (const bool is_fixed_rate : {false, true}) {
    Options options{.bits_per_texel = 8,
                    .is_fixed_rate = is_fixed_rate,
                    .features = 24,
                    .steps = 60,
                    .batch_texels = 5000};
    const std::string first = compress(device(), material, options).bytes();
    options.on_progress = [](const Progress&) { return true; };
    options.steps_per_report = 7;
    EXPECT_TRUE(
        compress(device().is_gpu() ? device() : Device({.device = "cpu", .threads = 3}), material, options)
            .bytes() == first);
    options.seed = 1;
    EXPECT_FALSE(compress(device(), material, options).bytes() == first);
  }
}

TEST_P(TextureCodecTest, ConstantsAndTheEndsOfAMaskComeBackExactly) {
  constexpr int kWidth = 150, kHeight = 100;
  const auto paint = [](int x, int y, int channel) {
    if (channel == 3) return std::clamp(8 * pattern(x, y, 0) - 3.5, 0.0, 1.0);
    return channel == 1   ? 77 / 255.0
           : channel == 6 ? 12345 / 65535.0
           : channel == 7 ? 1234.567
                          : pattern(x, y, channel);
  };
  Material material{{painted("leaf", 0, 4, kWidth, kHeight, 8, paint),
                     painted("flat", 6, 1, kWidth, kHeight, 16, paint),
                     painted("glow", 7, 1, kWidth, kHeight, 32, paint)}};
  material.textures[0].mask_channel = 3;
  material.textures[0].label = {"leaf/../\xC3\xA9", 0, true, BlockFormat::kBc7};
  generate_mips(material, 3);
  for (const bool is_fixed_rate : {false, true}) {
    const TextureSet set =
        compressed(material, {.bits_per_texel = 6, .is_fixed_rate = is_fixed_rate, .steps = 20});
    EXPECT_LE(set.bits_per_texel(), 6);
    const Material result = decompressed(set);
    EXPECT_EQ(result.textures[0].label, material.textures[0].label);
    EXPECT_EQ(result.textures[0].mask_channel, 3);
    EXPECT_TRUE(result.textures[1].mips == material.textures[1].mips &&
                result.textures[2].mips == material.textures[2].mips);
    int ends = 0;
    for (int mip = 0; mip < 3; ++mip) {
      const io::Image &source = material.textures[0].mips[mip], &image = result.textures[0].mips[mip];
      for (int y = 0; y < source.height; ++y) {
        for (int x = 0; x < source.width; ++x) {
          const double alpha = sample_of(source, x, y, 3);
          ASSERT_EQ(sample_of(image, x, y, 1), sample_of(source, x, y, 1));
          if (alpha > 0 && alpha < 1) continue;
          ASSERT_EQ(sample_of(image, x, y, 3), alpha);
          ++ends;
        }
      }
    }
    EXPECT_GT(ends, 5000);
    EXPECT_EQ(Decoder(device(), set).texel({5, 5})[4], 0);
  }
}

TEST_P(TextureCodecTest, ASetWithNothingToLearnIsExactAndTiny) {
  Material checks{{painted("mask", 0, 1, 64, 64, 8, [](int x, int y, int) { return (x / 8 + y / 8) % 2; })}};
  checks.textures[0].mask_channel = 0;
  for (const Material& material : {usual_material(1, 1), checks}) {
    const TextureSet set = compressed(material, {.target_psnr = 40});
    EXPECT_LT(set.bytes().size(), 200);
    EXPECT_TRUE(std::isinf(psnr(material, set)));
  }
}

TEST_P(TextureCodecTest, HdrKeepsItsRelativeAccuracyAndItsSign) {
  const auto paint = [](int x, int y, int channel) {
    return (channel == 1 ? -1 : 1) * std::exp(1 + 9 * pattern(x / 2, y / 2, 1));
  };
  const Material material{{painted("sky", 0, 2, 96, 96, 32, paint)}};
  const io::Image image = decompressed(compressed(material, {.bits_per_texel = 12})).textures[0].mips[0];
  double sum = 0;
  for (int i = 0; i < 96 * 96 * 2; ++i)
    sum += std::fabs(
        sample_of(image, i % 96, i / 96 % 96, i / 96 / 96) / paint(i % 96, i / 96 % 96, i / 96 / 96) - 1);
  EXPECT_LT(sum / (96 * 96 * 2), 0.06);
}

TEST_P(TextureCodecTest, SixteenChannelsAndEveryMipAreLearned) {
  Material material;
  for (int i = 0; i < 4; ++i) material.textures.push_back(painted(std::to_string(i), 4 * i, 4, 96, 80));
  generate_mips(material);
  const Quality quality =
      compare(material, decompressed(compressed(material, {.bits_per_texel = 20, .features = 40})));
  EXPECT_THAT(quality.texture_psnr, ::testing::Each(::testing::Gt(33)));
  EXPECT_THAT(quality.mip_psnr, ::testing::Each(::testing::Gt(29)));
}

TEST_P(TextureCodecTest, ALossScaleMovesTheErrorElsewhere) {
  Material material = usual_material(128, 112);
  const Quality even =
      compare(material, decompressed(compressed(material, {.bits_per_texel = 5, .steps = 60})));
  material.textures[0].loss_scale = {0.02F, 0.02F, 0.02F};
  const Quality uneven =
      compare(material, decompressed(compressed(material, {.bits_per_texel = 5, .steps = 60})));
  EXPECT_LT(uneven.texture_psnr[0], even.texture_psnr[0] - 1);
  EXPECT_GT(uneven.texture_psnr[1], even.texture_psnr[1] + 1);
}

TEST_P(TextureCodecTest, MeetsATargetInOneRunUnlessItsBoundForbids) {
  const Material material = usual_material(128, 128);
  int attempts = 0;
  Options options{.steps = 300, .on_progress = [&](const Progress& progress) {
                    return (attempts = progress.attempt) >= 0;
                  }};
  for (const auto& [target, is_fixed_rate] : {std::pair{33.0, false}, {38.0, false}, {36.0, true}}) {
    options.target_psnr = target;
    options.is_fixed_rate = is_fixed_rate;
    const double reached = psnr(material, compressed(material, options));
    EXPECT_GE(reached, target);
    EXPECT_LT(reached, target + (is_fixed_rate ? 3 : 2));
    EXPECT_EQ(attempts, 1);
  }
  EXPECT_LE(compressed(material, {.bits_per_texel = 4, .target_psnr = 50}).bits_per_texel(), 4);
  EXPECT_THAT(notices_, ElementsAre(HasSubstr("allow more bits")));
}

TEST_P(TextureCodecTest, StoppingEarlyGivesAFileWithinItsBound) {
  const Material material = usual_material(128, 128);
  for (const bool is_fixed_rate : {false, true}) {
    int64_t last = 0;
    const TextureSet set = compressed(
        material, {.bits_per_texel = 6,
                   .is_fixed_rate = is_fixed_rate,
                   .steps = 100'000,
                   .on_progress = [&](const Progress& progress) { return (last = progress.step) < 20; },
                   .steps_per_report = 10});
    EXPECT_EQ(last, 20);
    EXPECT_LE(set.bits_per_texel(), 6);
    EXPECT_GT(psnr(material, set), 28);
  }
}

TEST_P(TextureCodecTest, PassesThePeerOnARealMaterial) {
  const auto folder = testing::reference_directory();
  if (!folder || !exists(*folder / "texture")) GTEST_SKIP() << "no reference materials";
  const Material material = load_material(read_manifest(*folder / "texture/MetalPlates013/Manifest.json"));
  const TextureSet set = compress(device(), material, {.max_bytes = 348'728, .steps = 160});
  EXPECT_LE(set.bytes().size(), 348'728);
  // RTXNTC 0.9.2 reaches this with 100,000 steps.
  EXPECT_GT(psnr(material, set), 37.24);
  const Material ours = decompressed(set), of_cpu = decoded(set);
  for (size_t i = 0; i < ours.textures.size(); ++i) {
    const auto samples = [i](const Material& own) {
      return std::get<std::vector<uint8_t>>(own.textures[i].mips[0].samples);
    };
    EXPECT_TRUE(std::ranges::equal(samples(ours), samples(of_cpu),
                                   [](int a, int b) { return std::abs(a - b) <= 1; }));
  }
}

/// With the features that the rule chooses.
Quality quality_on_cpu(const Material& material, double bits_per_texel, int64_t steps) {
  return compare(material, decoded(compress(Device({.device = "cpu"}), material,
                                            {.bits_per_texel = bits_per_texel, .steps = steps})));
}

TEST(TextureCodec, ASmallDetailOfALargeFlatMapIsFound) {
  const auto paint = [](int x, int y, int channel) {
    return x / 8 == 77 && y / 8 == 41 ? pattern(9 * x, 7 * y, channel) : 0.5;
  };
  const Material material{{painted("decal", 0, 3, 1024, 1024, 8, paint)}};
  const io::Image image =
      decoded(compress(Device({.device = "cpu"}), material, {.bits_per_texel = 0.5, .steps = 16}))
          .textures[0]
          .mips[0];
  for (int i = 0; i < 64; ++i)
    EXPECT_NEAR(sample_of(image, 616 + i % 8, 328 + i / 8, 0), paint(616 + i % 8, 328 + i / 8, 0), 0.04);
}

TEST(TextureCodec, ASunDoesNotSpoilTheOtherMaps) {
  const auto sky = [](int x, int y, int channel) {
    return x / 3 == 9 && y / 3 == 7 ? 50000 : pattern(x, y, channel);
  };
  EXPECT_GT(quality_on_cpu({{painted("sky", 0, 3, 96, 96, 32, sky), painted("rough", 3, 1, 96, 96)}}, 48, 100)
                .texture_psnr[1],
            48);
}

TEST(TextureCodec, NoiseGainsFromEveryBitOrAtLeastLosesNothing) {
  std::mt19937 random(1);
  const auto noise = [&](int, int, int) { return random() % 256 / 255.0; };
  const Material colour{{painted("noise", 0, 3, 128, 128, 8, noise)}};
  EXPECT_GT(quality_on_cpu(colour, 6, 60).psnr, quality_on_cpu(colour, 4, 60).psnr + 1);
  Material many;
  for (int i = 0; i < 4; ++i) many.textures.push_back(painted("noise", 4 * i, 4, 48, 48, 8, noise));
  EXPECT_GT(quality_on_cpu(many, 600, 100).psnr, quality_on_cpu(many, 150, 100).psnr - 0.2);
}

TEST(TextureCodec, DiscardedTexelsAreLeftOutOfThePsnr) {
  const auto half = [](double colour) {
    Material material{{painted("leaf", 0, 2, 8, 8, 8, [=](int x, int, int channel) {
      return channel == 1 ? x % 2 : x % 2 == 1 ? colour : 5 * colour;
    })}};
    material.textures[0].mask_channel = 1;
    return material;
  };
  EXPECT_NEAR(compare(half(0), half(0.2), 1, true).psnr, -10 * std::log10(0.2 * 0.2 / 2), 1e-4);
}

TEST(TextureCodec, NamesWhatIsWrongWithItsInput) {
  const Device cpu({.device = "cpu"});
  const auto expect_error = [&](const Material& material, const Options& options, const char* reason) {
    EXPECT_THAT([&] { compress(cpu, material, options); }, ThrowsMessage<Error>(HasSubstr(reason)));
  };
  const Material good = usual_material(8, 8);
  const Options usual{.bits_per_texel = 4, .steps = 1};
  expect_error(good, {}, "a size or a target");
  expect_error(good, {.bits_per_texel = NAN}, "bits per texel");
  expect_error(good, {.bits_per_texel = 4, .features = 121}, "features is 121");
  expect_error({}, usual, "at least one map");
  expect_error({{good.textures[0], painted("wide", 3, 1, 9, 8)}}, usual, "'wide' is 9x8");
  expect_error({{good.textures[0], painted("late", 14, 3, 8, 8)}}, usual, "too many channels: map 'late'");
  expect_error({{good.textures[0], painted("twin", 2, 1, 8, 8)}}, usual, "both take channel 2");
  expect_error({{painted("sun", 0, 1, 8, 8, 32, [](int x, int, int) { return x == 3 ? INFINITY : 1; })}},
               usual, "map 'sun'");

  std::mt19937 random(1);
  Material noise{{painted("sieve", 0, 2, 300, 300, 8, [&](int, int, int) { return random() % 2; })}};
  noise.textures[0].mask_channel = 1;
  expect_error(noise, {.bits_per_texel = 1, .steps = 1}, "the exact mask");
}

}  // namespace
}  // namespace warpfuse::texture
