// How models and trainers behave over several calls.
#include "warpfuse/field/trainer.h"

#include <algorithm>
#include <map>

#include "arrays.h"
#include "fixtures.h"

namespace warpfuse::field {
namespace {

using ::testing::Each;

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

  MatrixView<float> inputs(int64_t rows) const { return input.view().slice(0, 0, rows); }
  MatrixView<float> targets(int64_t rows) const { return target.view().slice(0, 0, rows); }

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
  const Picture picture(stream(), 20 * 4096);
  for (int step = 0; step < 200; ++step) {
    const auto rows = [&](const GuardedMatrix& all) {
      return all.view().slice(0, step % 20 * int64_t{4096}, 4096);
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

TEST_P(TrainerTest, AGraphReplaysSteps) {
  // Sums may come in any order, and a tiny epsilon would turn their last bits into whole steps.
  config_.optimizer = {AdamConfig{.beta2 = 0.99F, .epsilon = 1e-3F}};
  for (const int64_t rows : {1000, 70001}) {
    const Picture picture(stream(), rows);
    Learner plain(device(), config_);
    Learner replayed(device(), config_);
    for (int step = 0; step < 4; ++step) plain.step(stream(), picture);

    replayed.step(stream(), picture);
    const Graph graph(stream(), [&](const Stream& recording) { replayed.step(recording, picture); });
    for (int step = 1; step < 4; ++step) graph.replay(stream());

    // One step more or less changes these by some 1e-2.
    EXPECT_LE(relative_error(replayed.model.params(stream()), plain.model.params(stream())), 2e-4) << rows;
    EXPECT_NEAR(replayed.trainer.loss(stream()) / plain.trainer.loss(stream()), 1, 1e-3) << rows;
  }
}

TEST_P(TrainerTest, AllocatesOnlyInTheFirstCallOfEachKind) {
  constexpr int64_t kMostRows = 300001;
  Learner learner(device(), config_);
  const Picture picture(stream(), kMostRows);
  const GuardedMatrix output(stream(), kMostRows, 3);
  const GuardedMatrix d_params(stream(), Floats(learner.model.n_params()));
  const auto run = [&](int64_t rows) {
    learner.trainer.train_step(stream(), picture.inputs(rows), picture.targets(rows));
    learner.model.infer(stream(), picture.inputs(rows), output.view().slice(0, 0, rows));
    learner.model.backward(stream(), picture.inputs(rows), picture.targets(rows), d_params.span());
  };
  run(1);
  const int64_t allocations = device().allocation_count();
  for (const int64_t rows : {int64_t{5000}, kMostRows, int64_t{64}}) run(rows);
  stream().synchronize();
  EXPECT_EQ(device().allocation_count(), allocations);
}

TEST_P(TrainerTest, AWildInputSpoilsOnlyItsOwnRow) {
  Learner learner(device(), config_);
  for (const int64_t rows : {200, 70001}) {
    const Picture picture(stream(), rows);
    Floats points = picture.points;
    const Floats wild = {NAN, 0.5F, 0.5F, NAN, INFINITY, -INFINITY, 3e38F, -3e38F, -5e9F, 5e9F};
    std::ranges::copy(wild, points.begin());
    const GuardedMatrix input(stream(), points, 2);
    const GuardedMatrix tame_output(stream(), rows, 3);
    const GuardedMatrix output(stream(), rows, 3);
    learner.model.infer(stream(), picture.input.view(), tame_output.view());
    learner.model.infer(stream(), input.view(), output.view());
    EXPECT_EQ(relative_error(part(output.download(), 15, 3 * rows - 15),
                             part(tame_output.download(), 15, 3 * rows - 15)),
              0);

    const GuardedMatrix d_params(stream(), Floats(learner.model.n_params()));
    const GuardedMatrix d_input(stream(), rows, 2);
    learner.model.backward(stream(), input.view(), picture.target.view(), d_params.span(), d_input.view());
    d_params.download();
    const Floats gradient = d_input.download();
    EXPECT_TRUE(std::ranges::all_of(part(gradient, 10, 2 * rows - 10),
                                    [](float value) { return std::isfinite(value); }));
  }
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

TEST_P(ModelCallTest, RefusesWrongSizes) {
  Learner learner(device(), kSmallGridConfig);
  Model& model = learner.model;
  const Picture picture(stream(), 5);
  const auto input = picture.input.view();
  const auto output = picture.target.view();
  const GuardedMatrix d_params(stream(), Floats(model.n_params()));
  EXPECT_THAT([&] { model.infer(stream(), output, output); },
              throws<ShapeError>("infer", "input is 5x3", "5x2"));
  EXPECT_THAT([&] { model.infer(stream(), input, picture.targets(4)); },
              throws<ShapeError>("output is 4x3", "5x3"));
  EXPECT_THAT([&] { model.infer(stream(), picture.inputs(-1), picture.targets(-1)); },
              throws<ShapeError>("-1 rows"));
  EXPECT_THAT([&] { model.infer(stream(), input, row_major<float>(nullptr, 5, 3)); },
              throws<ShapeError>("null"));
  EXPECT_THAT([&] { model.set_params(stream(), Floats(7)); }, throws<ShapeError>("7 values", "1904"));
  EXPECT_THAT([&] { model.backward(stream(), input, output, d_params.span().first(7)); },
              throws<ShapeError>("d_params has 7", "1904"));
  EXPECT_THAT([&] { model.backward(stream(), input, output, d_params.span(), output); },
              throws<ShapeError>("d_input is 5x3", "5x2"));
  EXPECT_THAT([&] { learner.trainer.train_step(stream(), input, input); },
              throws<ShapeError>("target is 5x2", "5x3"));
}

TEST_P(ModelCallTest, RefusesAStreamOfAnotherDevice) {
  if (!device().is_gpu()) GTEST_SKIP() << "needs two kinds of device";
  const Picture picture(stream(), 5);
  Model model(Device({"cpu"}), kSmallGridConfig, 2, 3);
  EXPECT_THAT([&] { model.infer(stream(), picture.input.view(), picture.target.view()); },
              throws<DeviceError>("stream", device().name()));
}

}  // namespace
}  // namespace warpfuse::field
