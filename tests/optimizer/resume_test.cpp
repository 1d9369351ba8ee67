// Training that carries on from a file, or on another device.
#include "examples.h"
#include "support/files.h"
#include "warpfuse/field/model_file.h"
#include "warpfuse/io/safetensors.h"

namespace warpfuse::field {
namespace {

/// Stops in the middle of every schedule, and of a step.
void start_training(Student& student) {
  student.train(2);
  student.model.set_max_level(student.stream, 0.3F);
  student.trainer.set_learning_rate(student.trainer.learning_rate() / 3);
  student.train(3);
  student.accumulate();
}

void expect_same(Student& actual, Student& expected) {
  EXPECT_EQ(actual.model.max_level(), expected.model.max_level());
  EXPECT_EQ(actual.trainer.loss(actual.stream), expected.trainer.loss(expected.stream));
  EXPECT_EQ(actual.model.params(actual.stream), expected.model.params(expected.stream));
  EXPECT_EQ(actual.model.inference_params(actual.stream), expected.model.inference_params(expected.stream));
  EXPECT_TRUE(actual.trainer.state(actual.stream) == expected.trainer.state(expected.stream));
}

class ResumeTest : public ExampleTest {
 protected:
  testing::TemporaryDirectory directory_;
  std::filesystem::path path_ = directory_ / "model.safetensors";
};
WARPFUSE_FOR_EVERY_OPTIMIZER(ResumeTest);

TEST_P(ResumeTest, FromAFileGivesTheSameBits) {
  Student original(stream(), awkward_model(optimizer_));
  start_training(original);
  save_model(stream(), path_, original.model, {}, &original.trainer);

  SavedModel saved = load_model(stream(), path_);
  Student resumed(stream(), std::move(saved.model));
  resumed.trainer.set_state(stream(), saved.trainer.value());
  expect_same(resumed, original);
  EXPECT_EQ(resumed.evaluated(), original.evaluated());
  original.train(6);
  resumed.train(6);
  expect_same(resumed, original);
}

TEST_P(ResumeTest, SurvivesATripToTheCpu) {
  Student original(stream(), plain_model(optimizer_));
  start_training(original);
  const Stream cpu(Device({"cpu"}));
  Student visitor(cpu, original.model.copy_to(stream(), cpu.device()));
  visitor.trainer.set_state(cpu, original.trainer.state(stream()));
  save_model(cpu, path_, visitor.model, {}, &visitor.trainer);

  Student back(stream(), visitor.model.copy_to(cpu, device()));
  back.trainer.set_state(stream(), load_model(stream(), path_).trainer.value());
  original.train(4);
  back.train(4);
  expect_same(back, original);
}

class SavedTrainingTest : public testing::BackendTest {
 protected:
  testing::TemporaryDirectory directory_;
  std::filesystem::path path_ = directory_ / "model.safetensors";
};
WARPFUSE_ON_EVERY_BACKEND(SavedTrainingTest);

TEST_P(SavedTrainingTest, TensorsHaveTheirNamesAndShapes) {
  Student student(stream(), awkward_model(example_optimizers().at("ema")));
  student.train(3);
  save_model(stream(), path_, student.model);
  EXPECT_FALSE(load_model(stream(), path_).trainer.has_value());
  const io::Safetensors file = io::read_safetensors(path_);
  EXPECT_EQ(file.tensors.size(), 2 * (3 + 3 + 4 + 1));
  EXPECT_EQ(file.tensors.at("layers.1.weight").shape, (std::vector<int64_t>{7, 7}));
  EXPECT_EQ(file.tensors.at("inference.grids.1.levels.0").shape, (std::vector<int64_t>{10000, 1}));
  for (const NamedParams& named : student.model.named_params())
    EXPECT_EQ(file.tensors.at(named.name).floats(), student.model.params(stream(), named.name));
}

TEST_P(SavedTrainingTest, AStateThatDoesNotFitChangesNothing) {
  Student student(stream(), plain_model({}));
  student.train(1);
  const TrainerState before = student.trainer.state(stream());
  const auto taking = [&](const Config& config) {
    return [&, config] {
      student.trainer.set_state(stream(), Student(stream(), config).trainer.state(stream()));
    };
  };
  EXPECT_THAT(taking(awkward_model({})),
              throws<ShapeError>("optimizer.first_moments", "11439 values", "1904 values"));
  EXPECT_THAT(taking(plain_model({SgdConfig{}})), throws<ShapeError>("first_moments", "no such array"));
  EXPECT_THAT([&] { student.trainer.set_state(stream(), {}); }, throws<ShapeError>("learning_rate"));
  EXPECT_TRUE(student.trainer.state(stream()) == before);

  const Model other(device(), plain_model({}), 2, 3);
  EXPECT_THAT([&] { save_model(stream(), path_, other, {}, &student.trainer); },
              throws<ConfigError>("another model"));
}

}  // namespace
}  // namespace warpfuse::field
