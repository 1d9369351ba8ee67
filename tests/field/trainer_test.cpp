// How models and trainers behave over several calls.
#include "warpfuse/field/trainer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "arrays.h"
#include "fixtures.h"

namespace warpfuse::field {
namespace {

using ::testing::Each, ::testing::ElementsAre;

/// Points of the unit square, and the colours of a smooth picture there.
struct Picture {
  Picture(const Stream& stream, int64_t rows, std::mt19937 random = std::mt19937(1))
      : points(uniform(random, 2 * rows, 0, 1)),
        input(stream, points, 2),
        target(stream, colours(points), 3) {}

  static Floats colours(const Floats& points) {
    Floats values;
    for (size_t i = 0; i < points.size(); i += 2) {
      for (const float phase : {0.0F, 1.0F, 2.0F})
        values.push_back(0.5F + 0.4F * std::sin(7 * points[i] + phase) * std::cos(5 * points[i + 1]));
    }
    return values;
  }

  Floats points;
  GuardedMatrix input;
  GuardedMatrix target;
};

struct Learner {
  Learner(const Device& device, const Config& config) : model(device, config, 2, 3) {}
  void step(const Stream& stream, const Picture& picture) {
    trainer.train_step(stream, picture.input.view(), picture.target.view());
  }

  Model model;
  Trainer trainer{model};
};

const std::map<std::string, Config> kConfigs = {{"hash", kHashConfig}, {"oneblob64", kOneBlobConfig}};

class TrainerTest : public NamedTest {
 protected:
  Config config_ = kConfigs.at(name());
};
WARPFUSE_FOR_EVERY_NAME(TrainerTest, names_in(kConfigs));

TEST_P(TrainerTest, LearnsAPicture) {
  Learner learner(device(), config_);
  constexpr int64_t kBatch = 4096;
  const Picture picture(stream(), 20 * kBatch);
  for (int step = 0; step < 200; ++step) {
    const auto rows = [&](const GuardedMatrix& all) {
      return all.view().slice(0, step % 20 * kBatch, kBatch);
    };
    learner.trainer.train_step(stream(), rows(picture.input), rows(picture.target));
  }
  EXPECT_LT(learner.trainer.loss(stream()), 0.01);

  const Picture unseen(stream(), 1000, std::mt19937(2));
  const GuardedMatrix output(stream(), 1000, 3);
  learner.model.infer(stream(), unseen.input.view(), output.view());
  EXPECT_LT(relative_error(output.download(), unseen.target.download()), 0.1);
}

TEST_P(TrainerTest, AnEmptyBatchChangesNothing) {
  Learner learner(device(), config_);
  const Floats before = learner.model.params(stream());
  const Picture empty(stream(), 0);
  const GuardedMatrix d_params(stream(), Floats(before.size()));
  learner.model.infer(stream(), empty.input.view(), empty.target.view());
  learner.model.backward(stream(), empty.input.view(), empty.target.view(), d_params.span(),
                         empty.input.view());
  learner.step(stream(), empty);
  learner.trainer.train_step(stream(), row_major<float>(nullptr, 0, 2), row_major<float>(nullptr, 0, 3));
  EXPECT_EQ(relative_error(learner.model.params(stream()), before), 0);
  EXPECT_EQ(learner.trainer.loss(stream()), 0);
  EXPECT_THAT(d_params.download(), Each(0));
  EXPECT_TRUE(empty.input.download().empty() && empty.target.download().empty());
}

TEST_P(TrainerTest, AccumulatesUntilAnUpdate) {
  config_.optimizer.set_learning_rate(0);
  Learner learner(device(), config_);
  Trainer& trainer = learner.trainer;
  const Picture picture(stream(), 500);
  trainer.accumulate(stream(), picture.input.view(), picture.target.view());
  Floats doubled = trainer.gradient().download(stream());
  for (float& value : doubled) value *= 2;
  trainer.update(stream());
  const float loss = trainer.loss(stream());
  EXPECT_THAT(trainer.gradient().download(stream()), Each(0));

  trainer.accumulate(stream(), picture.input.view(), picture.target.view());
  trainer.accumulate(stream(), picture.input.view(), picture.target.view());
  EXPECT_LE(relative_error(trainer.gradient().download(stream()), doubled), 1e-5);
  EXPECT_EQ(trainer.loss(stream()), loss);
  trainer.update(stream());
  EXPECT_NEAR(trainer.loss(stream()), 2 * loss, 1e-5 * loss);
}

TEST_P(TrainerTest, ReportsTheFirstStepThatDiverged) {
  Learner learner(device(), config_);
  const Picture picture(stream(), 100);
  Floats colours = picture.target.download();
  colours[150] = NAN;
  const GuardedMatrix spoilt(stream(), colours, 3);
  learner.step(stream(), picture);
  EXPECT_GT(learner.trainer.loss(stream()), 0);
  learner.trainer.train_step(stream(), picture.input.view(), spoilt.view());
  learner.step(stream(), picture);
  EXPECT_THAT([&] { learner.trainer.loss(stream()); }, throws<DivergenceError>("step 2", "learning_rate"));
}

TEST_P(TrainerTest, ReportsALearningRateThatDiverges) {
  config_.optimizer.set_learning_rate(1e30F);
  Learner learner(device(), config_);
  const Picture picture(stream(), 1000);
  for (int step = 0; step < 5; ++step) learner.step(stream(), picture);
  EXPECT_THROW(learner.trainer.loss(stream()), DivergenceError);
}

class ModelCallTest : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(ModelCallTest);

TEST_P(ModelCallTest, TheSeedFixesTheInitialParameters) {
  const auto params = [&](uint32_t seed) {
    return Model(device(), kSmallGridConfig, 2, 3, seed).params(stream());
  };
  EXPECT_EQ(params(7), params(7));
  EXPECT_GT(relative_error(params(7), params(8)), 1);
}

// Their kernels are the same, but take different amounts of shared memory.
TEST_P(ModelCallTest, GridsOfDifferentSizesShareADevice) {
  Config small_config = kHashConfig;
  std::get<GridConfig>(small_config.encoding).log2_hashmap_size = 10;
  const Picture picture(stream(), 30000);
  Learner large(device(), kHashConfig);
  Learner small(device(), small_config);
  large.step(stream(), picture);
  const float first_loss = large.trainer.loss(stream());
  for (int step = 0; step < 10; ++step) {
    small.step(stream(), picture);
    large.step(stream(), picture);
  }
  EXPECT_LT(large.trainer.loss(stream()), first_loss / 2);
  EXPECT_LT(small.trainer.loss(stream()), first_loss / 2);
}

TEST_P(ModelCallTest, AModelSurvivesAMove) {
  const Picture picture(stream(), 10);
  const GuardedMatrix before(stream(), 10, 3);
  const GuardedMatrix after(stream(), 10, 3);
  auto original = std::make_unique<Model>(device(), kSmallGridConfig, 2, 3);
  original->infer(stream(), picture.input.view(), before.view());
  Model moved = std::move(*original);
  original.reset();
  moved.infer(stream(), picture.input.view(), after.view());
  EXPECT_EQ(after.download(), before.download());
}

TEST_P(ModelCallTest, TheMethodCanChangeBetweenCalls) {
  Learner learner(device(), kHashConfig);
  const Picture picture(stream(), 1000);
  const auto output_by = [&](Method method) {
    const GuardedMatrix output(stream(), 1000, 3);
    learner.model.set_method(method);
    learner.model.infer(stream(), picture.input.view(), output.view());
    return output.download();
  };
  for (const Method method : {Method::kFused, Method::kLayered, Method::kAuto}) {
    const Floats before = output_by(method);
    for (int step = 0; step < 5; ++step) learner.step(stream(), picture);
    const Floats fused = output_by(Method::kFused);
    EXPECT_LE(relative_error(output_by(Method::kLayered), fused), 5e-3);
    EXPECT_GT(relative_error(before, fused), 0.02);
  }
}

TEST_P(ModelCallTest, SaysWhatCannotBeFusedAndCarriesOn) {
  if (!device().is_gpu()) GTEST_SKIP() << "the CPU has one method";
  Config fp32 = kHashConfig;
  fp32.precision = Precision::kFp32;
  const Picture picture(stream(), 100);
  for (const Config& config : {fp32, Config{IdentityConfig{}, {256, 2}}}) {
    Learner learner(device(), config);
    learner.model.set_method(Method::kFused);
    EXPECT_THROW(learner.step(stream(), picture), ConfigError);
    learner.model.set_method(Method::kAuto);
    learner.step(stream(), picture);
    EXPECT_GT(learner.trainer.loss(stream()), 0);
  }
}

TEST_P(ModelCallTest, NamesEveryParameterOnce) {
  Config config = kSmallGridConfig;
  config.network = {.n_neurons = 24, .n_hidden_layers = 1, .bias = true};
  const Model model(device(), config, 2, 3);
  const Floats all = model.params(stream());
  std::vector<std::string> shapes;
  Floats joined;
  for (const NamedParams& named : model.named_params()) {
    shapes.push_back(fmt::format("{} {}x{}", named.name, named.rows, named.cols));
    EXPECT_EQ(named.first, std::ssize(joined)) << named.name;
    std::ranges::copy(model.params(stream(), named.name), std::back_inserter(joined));
  }
  EXPECT_EQ(joined, all);
  EXPECT_THAT(shapes, ElementsAre("layers.0.weight 24x16", "layers.1.weight 16x24", "layers.0.bias 1x24",
                                  "layers.1.bias 1x16", "grids.0.levels.0 16x2", "grids.0.levels.1 64x2",
                                  "grids.0.levels.2 232x2", "grids.0.levels.3 256x2"));
  EXPECT_THAT([&] { model.params(stream(), "layers.2.weight"); }, throws<ConfigError>("layers.2.weight"));
}

}  // namespace
}  // namespace warpfuse::field
