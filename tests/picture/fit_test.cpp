#include <gmock/gmock.h>

#include <cmath>

#include "support/backends.h"
#include "warpfuse/field/picture.h"

namespace warpfuse::field {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Smooth, and different along each axis and in each channel.
template <class Sample>
io::Image waves(int width, int height, int channels) {
  const double peak = std::is_floating_point_v<Sample> ? 2 : std::numeric_limits<Sample>::max();
  std::vector<Sample> samples;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (int c = 0; c < channels; ++c) {
        samples.push_back(
            static_cast<Sample>(peak * (0.55 + 0.3 * std::sin(5.0 * x / width - 2.0 * y / height + c))));
      }
    }
  }
  return {width, height, channels, samples};
}

template <class Sample>
double mean_squared_difference(const io::Image& a, const io::Image& b) {
  const auto& first = std::get<std::vector<Sample>>(a.samples);
  const auto& second = std::get<std::vector<Sample>>(b.samples);
  double sum = 0;
  for (size_t i = 0; i < first.size(); ++i) sum += std::pow(static_cast<double>(first[i]) - second.at(i), 2);
  return sum / static_cast<double>(first.size());
}

class FitTest : public testing::BackendTest {
 protected:
  PictureFit start(const io::Image& image, uint32_t seed = 1) const {
    return {stream(), image, config_, 1000, seed};
  }

  template <class Sample>
  void expect_learns(int channels, double peak) const {
    const io::Image image = waves<Sample>(40, 24, channels);
    PictureFit fit = start(image);
    fit.train(200);
    EXPECT_GT(fit.psnr(), 30);
    const io::Image rendered = render_picture(stream(), fit.model(), fit.format());
    ASSERT_EQ(PictureFormat::of(rendered), PictureFormat::of(image));
    EXPECT_LT(std::sqrt(mean_squared_difference<Sample>(image, rendered)), 0.02 * peak);
  }

  Config config_ = default_picture_config(40, 24);
};
WARPFUSE_ON_EVERY_BACKEND(FitTest);

TEST_P(FitTest, LearnsEightBitColourAndAlpha) { expect_learns<uint8_t>(4, UINT8_MAX); }
TEST_P(FitTest, LearnsSixteenBitGrey) { expect_learns<uint16_t>(1, UINT16_MAX); }
TEST_P(FitTest, LearnsFloatsAboveOne) { expect_learns<float>(1, 2); }

TEST_P(FitTest, LearnsOnePixel) {
  PictureFit fit = start(waves<uint8_t>(1, 1, 1));
  fit.train(100);
  EXPECT_GT(fit.psnr(), 30);
}

TEST_P(FitTest, PsnrAndRenderingCoverEveryChunk) {
  const io::Image image = waves<float>(1001, 601, 1);
  PictureFit fit = start(image);
  fit.train(100);
  std::vector<int64_t> done;
  const io::Image rendered =
      render_picture(stream(), fit.model(), fit.format(), [&](int64_t pixels) { done.push_back(pixels); });
  ASSERT_GT(done.size(), 1);
  EXPECT_EQ(done.back(), 1001 * 601);
  const double psnr = fit.psnr();
  EXPECT_GT(psnr, 25);
  EXPECT_NEAR(psnr, -10 * std::log10(mean_squared_difference<float>(image, rendered)), 1e-3);
}

TEST_P(FitTest, AllocatesNothingAfterTheFirstStep) {
  PictureFit fit = start(waves<uint8_t>(40, 24, 1));
  fit.train(1);
  const int64_t allocations = device().allocation_count();
  fit.train(5);
  fit.psnr();
  EXPECT_EQ(device().allocation_count(), allocations);
}

TEST_P(FitTest, TheSeedDecidesTheRunHoweverItIsDivided) {
  const auto loss_after = [&](uint32_t seed, std::initializer_list<int> runs) {
    PictureFit fit = start(waves<uint8_t>(40, 24, 1), seed);
    for (const int steps : runs) fit.train(steps);
    EXPECT_EQ(fit.progress().steps, 3);
    return fit.progress().loss;
  };
  const float loss = loss_after(1, {3});
  EXPECT_NEAR(loss_after(1, {1, 0, 2}), loss, 1e-3 * loss);
  EXPECT_GT(std::abs(loss_after(2, {3}) - loss), 1e-3 * loss);
}

// Adam's first step moves a weight by the learning rate, whatever its gradient.
TEST_P(FitTest, CoolingDownScalesTheLastSteps) {
  const auto second_step = [&](int64_t cooling_steps) {
    PictureFit fit = start(waves<uint8_t>(40, 24, 1));
    fit.cool_down(cooling_steps, 2);
    const float initial = fit.model().params(stream())[0];
    fit.train(1);
    const float stepped = fit.model().params(stream())[0];
    EXPECT_NEAR(std::abs(stepped - initial), config_.optimizer.learning_rate(), 1e-5);
    fit.train(1);
    return fit.model().params(stream())[0] - stepped;
  };
  EXPECT_NEAR(second_step(2) / second_step(0), 0.5, 0.01);
  EXPECT_THROW(start(waves<uint8_t>(4, 4, 1)).cool_down(3, 2), ConfigError);
}

TEST_P(FitTest, StopsWhenTold) {
  PictureFit fit = start(waves<uint8_t>(40, 24, 1));
  fit.train(1000, [](const FitProgress&) { return false; });
  EXPECT_EQ(fit.progress().steps, 1);
}

TEST_P(FitTest, ReportsDivergenceInTrainingAndAfterTheLastStep) {
  config_.optimizer.set_learning_rate(1e30F);
  PictureFit fit = start(waves<uint8_t>(40, 24, 1));
  fit.train(1);
  EXPECT_THROW(fit.psnr(), DivergenceError);
  EXPECT_THROW(fit.train(50), DivergenceError);
}

TEST_P(FitTest, ReportsARunawayThatStaysFinite) {
  PictureFit fit = start(waves<uint8_t>(40, 24, 1));
  fit.model().set_params(stream(), std::vector<float>(fit.model().n_params(), 0.25F));
  EXPECT_THAT([&] { fit.psnr(); }, ::testing::ThrowsMessage<DivergenceError>(
                                       ::testing::ContainsRegex("misses its target by [0-9]")));
}

TEST_P(FitTest, RefusesBadArguments) {
  io::Image image = waves<float>(4, 3, 3);
  EXPECT_THROW(PictureFit(stream(), image, config_, 0), ConfigError);
  std::get<std::vector<float>>(image.samples)[(2 * 4 + 1) * 3] = INFINITY;
  EXPECT_THAT([&] { start(image); }, ThrowsMessage<ShapeError>(HasSubstr("pixel (1, 2) holds inf")));

  Model model(device(), config_, 2, 1);
  EXPECT_THROW(render_picture(stream(), model, {4, 4, 3}), ShapeError);
  EXPECT_THROW(render_picture(stream(), model, {4, 4, 1, 12}), ShapeError);
  EXPECT_THROW(render_picture(stream(), model, {1 << 20, 4, 1}), ShapeError);
}

TEST(DefaultConfig, FollowsThePicturesSize) {
  const auto grid = [](int width, int height) {
    return std::get<GridConfig>(default_picture_config(width, height).encoding);
  };
  const GridConfig photo = grid(3000, 4000);
  EXPECT_NEAR(photo.base_resolution * std::pow(photo.per_level_scale, photo.n_levels - 1), 4001, 0.1);
  EXPECT_LT(grid(300, 400).log2_hashmap_size, photo.log2_hashmap_size);
  for (const int side : {1, 65536}) {
    EXPECT_LT(Model(Device({"cpu"}), default_picture_config(side, 1), 2, 3).n_params(), 1 << 20);
  }
}

}  // namespace
}  // namespace warpfuse::field
