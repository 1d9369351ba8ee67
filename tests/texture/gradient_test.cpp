// A step whose optimiser is plain descent shows a back end's gradients, which differences of the reference
// check.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "materials.h"
#include "reference.h"
#include "support/backends.h"
#include "texture/encoder/trainer_backend.h"
#include "texture/formulas/latents.h"

namespace warpfuse::texture {
namespace {

constexpr int kWidth = 37, kHeight = 20;
constexpr float kGain = 256;

class TextureGradientTest : public testing::BackendTest {
 protected:
  void expect_gradients(Shape shape, int channels, const Settings& tuning = {}) {
    Material material;
    for (int i = 0; i < channels; ++i) material.textures.push_back(painted("map", i, 1, kWidth, kHeight, 16));
    const Description description = describe(material, 1);
    const Targets targets = targets_of(material, description, false, 1);
    const int patches = description.geometry.patches;
    std::mt19937 random(channels);
    Reference reference = Reference::random(description.geometry, shape, 1, random);

    Start start{shape,
                {reference.params.begin(), reference.params.end()},
                LargeArray<float>(std::ssize(reference.latents))};
    std::ranges::copy(reference.latents, start.latents.span().begin());
    const Stream own = Stream::borrow(
        tuning.empty() ? device()
                       : device().with_tunings({gpu_search_space(device(), shape, patches).tuning(tuning)}),
        stream().native());
    const TrainingProblem problem{description.geometry, channels, targets, patches};
    const auto backend = device().is_gpu() ? make_gpu_trainer(own, problem, start)
                                           : make_cpu_trainer(device(), problem, start);
    const auto controls = std::make_unique<Controls>();
    std::ranges::fill(controls->quantisers, Quantiser{kGain, 1 / kGain, kLargestCode});
    backend->set_controls(*controls);
    backend->draw_values({.noise = 0});
    constexpr field::optim::AdamRule kDescent{.beta2 = 1, .epsilon = 1};
    constexpr float kErrorScale = 1.0F / 16, kLatentRate = 0.1F;
    backend->run({.batch = {1, patches, 5},
                  .latent_rule = kDescent,
                  .network_rule = kDescent,
                  .latent_rate = kLatentRate * kGain * kGain,
                  .weight_rate = 1 / kErrorScale,
                  .tap_rate = 1 / kErrorScale,
                  .error_scale = kErrorScale,
                  .gradient_scale = 1 / kErrorScale});

    const auto loss = [&] {
      double sum = 0;
      for (int i = 0; i < kWidth * kHeight; ++i) {
        const std::vector<double> outputs = reference.outputs({i % kWidth, i / kWidth});
        for (int channel = 0; channel < channels; ++channel) {
          const auto [offset, scale, low, high] = description.finish.channel[channel];
          const double target = sample_of(material.textures[channel].mips[0], i % kWidth, i / kWidth, 0),
                       level = offset + scale * outputs[channel];
          const bool is_clamped =
              (level < low && target < low + 1e-6) || (level > high && target > high - 1e-6);
          sum += is_clamped ? 0 : std::pow((level - target) / scale, 2) / 2;
        }
      }
      return sum;
    };
    const double before = loss();
    const Tallies tallies = backend->tallies();
    EXPECT_NEAR(std::reduce(tallies.squared_errors, tallies.squared_errors + kOutputs) / 2, before,
                2e-3 * before);

    // Along the gradient that was found, and along one that has half of its signs turned, the loss must
    // change as that gradient says. The first fails if it is too long or points aside, and the second if
    // parts are swapped.
    const auto expect_slopes = [&](const char* what, std::span<double> values,
                                   const std::function<double(size_t)>& gradient) {
      for (const bool turns_signs : {false, true}) {
        const std::vector<double> kept(values.begin(), values.end());
        double expected = 0, length = 0;
        for (size_t i = 0; i < values.size(); ++i) length += gradient(i) * gradient(i);
        ASSERT_GT(length, 0) << what;
        const double step = 1e-5 / std::sqrt(length);
        for (size_t i = 0; i < values.size(); ++i) {
          const double change = step * gradient(i) * (turns_signs && random() % 2 == 0 ? -1 : 1);
          values[i] += change;
          expected += change * gradient(i);
        }
        EXPECT_NEAR((loss() - before) / (step * length), expected / (step * length),
                    device().is_gpu() ? 0.02 : 0.003)
            << what;
        std::ranges::copy(kept, values.begin());
      }
    };
    const std::vector<float> params = backend->params();
    const int bounds[] = {0,
                          shape.first_weight(1),
                          shape.first_weight(2),
                          shape.weights(),
                          shape.first_tap(),
                          shape.first_tap(kCoarseFeatures),
                          shape.params()};
    for (size_t part = 0; part + 1 < std::size(bounds); ++part) {
      const int first = bounds[part];
      expect_slopes(
          "parameters", std::span(reference.params).subspan(first, bounds[part + 1] - first),
          [&](size_t i) { return static_cast<double>(start.params[first + i]) - params[first + i]; });
    }
    const LargeArray<int16_t> codes = backend->freeze(0);
    const std::vector<double> latents = reference.latents;
    for (const Grid grid : {kCoarse, kFine}) {
      expect_slopes(grid == kFine ? "fine latents" : "coarse latents", reference.latents, [&](size_t i) {
        const bool is_fine = i % shape.patch_latents() >= kCoarseFeatures;
        return is_fine == (grid == kFine)
                   ? (latents[i] - codes[static_cast<int64_t>(i)] / kGain) / kLatentRate
                   : 0;
      });
    }
  }
};
WARPFUSE_ON_EVERY_BACKEND(TextureGradientTest);

TEST_P(TextureGradientTest, TheSmallestShape) { expect_gradients(kSmallestShape, 1); }
TEST_P(TextureGradientTest, AShapeWithRepeats) { expect_gradients({24, 16, 48}, 9); }
TEST_P(TextureGradientTest, TheLargestShape) { expect_gradients({96, 24, 64}, 16); }

TEST_P(TextureGradientTest, SeveralPatchesInABlockOfFewWarps) {
  if (!device().is_gpu()) GTEST_SKIP() << "only a GPU has these settings";
  expect_gradients({16, 8, 32}, 4,
                   {{"warps", 4}, {"tiles", 1}, {"blocks_per_sm", 1}, {"patches_per_block", 4}});
}

}  // namespace
}  // namespace warpfuse::texture
