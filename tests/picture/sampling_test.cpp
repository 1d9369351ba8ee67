#include <gmock/gmock.h>

#include <random>

#include "field/cuda/job_runner.h"
#include "field/formulas/samples.h"
#include "field/picture/pixel_scan.h"
#include "field/picture/transfer.h"
#include "runtime/cuda/compiler.h"
#include "support/backends.h"
#include "support/compiler.h"

namespace warpfuse::field {
namespace {

constexpr int kWidth = 7;
constexpr int kHeight = 5;

class SamplingTest : public testing::BackendTest {
 protected:
  /// Compares a batch with a float64 sum of tent functions, one on each pixel's centre.
  template <class Sample>
  void expect_bilinear(int channels) {
    constexpr int64_t kCount = 2500;
    constexpr int kBits = 8 * sizeof(Sample);
    std::mt19937 random(channels);
    std::vector<Sample> samples(kWidth * kHeight * channels);
    for (Sample& sample : samples) sample = static_cast<Sample>(kBits == 32 ? random() % 3 : random());
    const auto linear = [&](int x, int y, int c) -> double {
      const double sample = samples[(y * kWidth + x) * channels + c];
      const bool alpha = (channels == 2 && c == 1) || c == 3;
      return kBits == 32 ? sample : std::pow(sample / std::numeric_limits<Sample>::max(), alpha ? 1 : 2.2);
    };
    const auto tent = [](double coordinate, int pixel, int size) {
      return std::max(0.0, 1 - std::abs(std::clamp(coordinate * size - 0.5, 0.0, size - 1.0) - pixel));
    };

    const Buffer<Sample> stored(stream(), samples);
    const Buffer<float> table(stream(), colour_table(kBits));
    Samples batch(device(), kCount + 1, channels, "a batch and a guard");
    batch.colours.zero(stream());
    const PictureView picture{stored.data(), table.data(), kWidth, kHeight, channels, kBits};
    make_runner<TrainingBatch>(device())(
        stream(), {picture, 9, 1ULL << 40, kCount, batch.points.data(), batch.colours.data()});

    const std::vector<Point> points = batch.points.download(stream());
    const std::vector<float> colours = batch.colours.download(stream());
    EXPECT_EQ(colours[kCount * channels], 0);
    for (int64_t row = 0; row < kCount; ++row) {
      ASSERT_EQ(points[row].x, random_point(9, (1ULL << 40) + row).x);
      for (int c = 0; c < channels; ++c) {
        double expected = 0;
        for (int pixel = 0; pixel < kWidth * kHeight; ++pixel) {
          const int x = pixel % kWidth;
          const int y = pixel / kWidth;
          expected += tent(points[row].x, x, kWidth) * tent(points[row].y, y, kHeight) * linear(x, y, c);
        }
        ASSERT_NEAR(colours[row * channels + c], expected, 1e-5)
            << kBits << " bits, channel " << c << " of " << channels;
      }
    }
  }
};
WARPFUSE_ON_EVERY_BACKEND(SamplingTest);

TEST_P(SamplingTest, TargetsAreBilinearInLinearColour) {
  for (const int channels : {1, 2, 3, 4}) {
    expect_bilinear<uint8_t>(channels);
    expect_bilinear<uint16_t>(channels);
    expect_bilinear<float>(channels);
  }
}

TEST_P(SamplingTest, PixelCentresRunAlongRows) {
  const Buffer<Point> points(device(), 2);
  make_runner<PixelCentres>(device())(
      stream(), {.width = 4, .height = 2, .first_pixel = 3, .count = 2, .points = points.data()});
  EXPECT_THAT(points.download(stream()),
              ::testing::ElementsAre(::testing::FieldsAre(0.875, 0.25), ::testing::FieldsAre(0.125, 0.75)));
}

TEST(RandomPoints, FollowSplitMix64) { EXPECT_EQ(random_bits(0, 0), 0xe220a8397b1dcdaf); }

TEST(RandomPoints, CoverTheSquareEvenly) {
  constexpr int kSide = 16;
  constexpr int kMean = 400;
  int counts[kSide][kSide] = {};
  for (int index = 0; index < kSide * kSide * kMean; ++index) {
    const Point point = random_point(1337, index);
    ++counts[static_cast<int>(point.x * kSide)][static_cast<int>(point.y * kSide)];
  }
  double chi_squared = 0;
  for (const auto& row : counts) {
    for (const int count : row) chi_squared += std::pow(count - kMean, 2) / kMean;
  }
  constexpr double kDegrees = kSide * kSide - 1;
  EXPECT_NEAR(chi_squared, kDegrees, 4 * std::sqrt(2 * kDegrees));
}

TEST(Transfer, EveryCodeComesBack) {
  const std::vector<float> narrow = colour_table(8);
  const std::vector<float> wide = colour_table(16);
  for (int code = 0; code <= UINT8_MAX; ++code) ASSERT_EQ(to_sample<uint8_t>(narrow[code], false), code);
  for (int code = 0; code <= UINT16_MAX; ++code) ASSERT_EQ(to_sample<uint16_t>(wide[code], false), code);
}

TEST(Transfer, ClampsCodesButNotFloats) {
  EXPECT_EQ(to_sample<uint8_t>(7, false), 255);
  EXPECT_EQ(to_sample<uint8_t>(-1, false), 0);
  EXPECT_EQ(to_sample<uint8_t>(NAN, false), 0);
  EXPECT_EQ(to_sample<uint8_t>(0.2, true), 51);
  EXPECT_EQ(to_sample<float>(-7, false), -7);
}

class PictureKernels : public testing::CompilerTest {};

TEST_F(PictureKernels, CompileWithoutSpills) {
  for (const std::string& name : testing::compiled_archs()) {
    const cuda::Arch arch = cuda::arch_named(name);
    for (const char* job : {TrainingBatch::kName, PixelCentres::kName, RandomRows::kName}) {
      EXPECT_FALSE(compiler().compile(job_program(job), {arch, arch.sm}).spills()) << job << " on " << name;
    }
  }
}

}  // namespace
}  // namespace warpfuse::field
