// What an update does to a model.
#include "examples.h"
#include "field/bench/float64_optimizer.h"
#include "field/bench/workloads.h"

namespace warpfuse::field {
namespace {

std::vector<double> doubles(const Floats& values) { return {values.begin(), values.end()}; }

double largest_difference(const Floats& actual, const std::vector<double>& expected) {
  double largest = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double difference = std::abs(actual.at(i) - expected[i]);
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

class StepTest : public ExampleTest {};
WARPFUSE_FOR_EVERY_OPTIMIZER(StepTest);

TEST_P(StepTest, PassesTheChecksOfABenchmark) {
  const auto workload = make_training_workload(stream(), {"", plain_model(optimizer_), 2, 3}, 500, 1);
  for (int call = 0; call < 3; ++call) workload->run(call);
  for (const measure::Check& check : workload->verify()) EXPECT_LE(check.error, check.limit) << check.what;
}

TEST_P(StepTest, MatchesFloat64) {
  for (const Config& config : {plain_model(optimizer_), awkward_model(optimizer_)}) {
    Model model(device(), config, 2, 3);
    std::mt19937 random(1);
    model.set_params(stream(), uniform(random, model.n_params(), -1, 1));
    Trainer trainer(model);
    std::vector<double> expected = doubles(model.params(stream()));
    const Float64Optimizer reference = Float64Optimizer::of(model, expected);

    for (int step = 1; step <= 13; ++step) {
      if (step == 9) trainer.set_learning_rate(trainer.learning_rate() / 4);
      Floats gradient = uniform(random, model.n_params(), -0.1F, 0.1F);
      for (float& value : gradient) value = random() % 3 == 0 ? 0 : value;
      // As when a grid's finest level is turned on late.
      if (step < 4) std::fill(gradient.begin() + model.named_params().back().first, gradient.end(), 0.0F);
      reference.step(expected, doubles(gradient), trainer.learning_rate());
      trainer.gradient().upload(stream(), gradient);
      trainer.update(stream());

      const double limit = step * 4 * 0x1p-24;  // a few roundings a step, of values near 1
      ASSERT_LE(largest_difference(model.params(stream()), expected), limit) << step;
      ASSERT_LE(largest_difference(model.inference_params(stream()), reference.inference_params(expected)),
                limit)
          << step;
      ASSERT_EQ(trainer.gradient().download(stream()), Floats(model.n_params())) << step;
      ASSERT_EQ(trainer.steps(stream()), step);
    }
  }
}

TEST_P(StepTest, EvaluationFollowsEveryUpdate) {
  for (const Config& config : {plain_model(optimizer_), awkward_model(optimizer_)}) {
    Student student(stream(), config);
    Student fresh(stream(), config);
    for (int step = 0; step < 5; ++step) {
      student.train(1);
      fresh.model.set_params(stream(), student.model.params(stream()));
      ASSERT_EQ(student.evaluated(&Model::forward), fresh.evaluated()) << step;
      fresh.model.set_params(stream(), student.model.inference_params(stream()));
      ASSERT_EQ(student.evaluated(), fresh.evaluated(&Model::forward)) << step;
    }
  }
}

TEST_P(StepTest, AGraphKeepsTheSchedule) {
  Student plain(stream(), plain_model(optimizer_));
  Student replayed(stream(), plain_model(optimizer_));
  plain.train(10);
  replayed.train(1);
  const int64_t allocations = device().allocation_count();
  const Graph graph(stream(), [&](const Stream& recording) {
    replayed.trainer.train_step(recording, replayed.input.view(), replayed.target.view());
  });
  for (int step = 1; step < 10; ++step) graph.replay(stream());
  EXPECT_EQ(device().allocation_count(), allocations);
  EXPECT_TRUE(replayed.trainer.state(stream()) == plain.trainer.state(stream()));
  EXPECT_EQ(replayed.model.params(stream()), plain.model.params(stream()));
  EXPECT_EQ(replayed.evaluated(), plain.evaluated());
}

class InferenceParamsTest : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(InferenceParamsTest);

TEST_P(InferenceParamsTest, ShareTheModelsSettings) {
  Student student(stream(), plain_model({SgdConfig{}, {EmaConfig{}}}));
  student.model.set_params(stream(), uniform(student.random, student.model.n_params(), -1, 1));
  const Floats all_levels = student.evaluated();
  student.model.set_max_level(stream(), 0.3F);
  student.model.set_method(Method::kLayered);
  EXPECT_GT(relative_error(student.evaluated(), all_levels), 0.1);
  EXPECT_EQ(student.evaluated(), student.evaluated(&Model::forward));
}

TEST_P(InferenceParamsTest, ExistOnlyIfTheOptimizerAverages) {
  Model model(device(), plain_model({SgdConfig{}, {BatchedConfig{}, ExponentialDecayConfig{}}}), 2, 3);
  EXPECT_FALSE(model.has_inference_params());
  EXPECT_THAT([&] { model.set_inference_params(stream(), model.params(stream())); },
              throws<ConfigError>("no average", "set_params"));
}

class TrainedModelTest : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(TrainedModelTest);

TEST_P(TrainedModelTest, ParametersCanBeWrittenInPlace) {
  Student student(stream(), plain_model({}));
  Student twin(stream(), plain_model({}));
  const Floats before = student.evaluated();
  // A backward pass adds to device memory, wherever that is.
  twin.model.backward(stream(), twin.input.view(), twin.target.view(), student.model.device_params());
  student.model.params_changed(stream());
  twin.model.set_params(stream(), student.model.params(stream()));
  EXPECT_NE(student.evaluated(), before);
  EXPECT_EQ(student.evaluated(), twin.evaluated());
}

TEST_P(TrainedModelTest, ATrainerNoticesThatItsModelWasReplaced) {
  Student student(stream(), plain_model({}));
  student.model = Model(device(), plain_model({}), 2, 3);
  EXPECT_THAT([&] { student.train(1); }, throws<ShapeError>("replaced", "new Trainer"));
}

TEST_P(TrainedModelTest, ACompositeMustFit) {
  Model model(device(), plain_model({CompositeOptimizerConfig{{{{}, 768}, {{}, 2000}}}}), 2, 3);
  EXPECT_THAT([&] { Trainer{model}; }, throws<ConfigError>("2768", "1904", "n_params_to_optimize"));
}

TEST(CpuStepTest, DoesNotDependOnTheThreads) {
  const auto stepped = [](int threads) {
    const Stream stream(Device({.device = "cpu", .threads = threads}));
    Student student(stream, awkward_model(example_optimizers().at("composite")));
    for (int step = 0; step < 3; ++step) {
      student.trainer.gradient().upload(stream, uniform(student.random, student.model.n_params(), -1, 1));
      student.trainer.update(stream);
    }
    return student.model.params(stream);
  };
  EXPECT_EQ(stepped(1), stepped(3));
}

}  // namespace
}  // namespace warpfuse::field
