#include "warpfuse/field/snapshot.h"

#include <cstring>
#include <fstream>

#include "recorded.h"

namespace warpfuse::field {
namespace {

using Json = nlohmann::json;

std::string bytes_in(const std::filesystem::path& path) { return io::read_file(path, 1 << 24); }
Json unpacked(const std::filesystem::path& path) { return Json::from_msgpack(bytes_in(path)); }

std::string packed(const Json& document) {
  std::string bytes;
  Json::to_msgpack(document, bytes);
  return bytes;
}

class PeerSnapshotTest : public RecordedTest {
 protected:
  testing::TemporaryDirectory directory_;
};
const std::vector<std::string> kSnapshotCases = {"snapshot_image"};
WARPFUSE_FOR_EVERY_NAME(PeerSnapshotTest, kSnapshotCases);

TEST_P(PeerSnapshotTest, GivesTheSameOutputs) {
  io::write_file(directory_ / "text.json", "\xEF\xBB\xBF\n" + unpacked(file("snapshot.msgpack")).dump(1));
  for (const auto& path : {file("snapshot.msgpack"), directory_ / "text.json"}) {
    Model model(device(), config_, 2, 3);
    load_snapshot(stream(), path, model);
    const GuardedMatrix input(stream(), stored("input"), 2);
    const GuardedMatrix output(stream(), input.view().rows(), 3);
    model.infer(stream(), input.view(), output.view());
    EXPECT_LE(relative_error(output.download(), stored("output")), kFp16Limit) << path;
  }
}

TEST_P(PeerSnapshotTest, IsWrittenBackByteForByte) {
  config_.optimizer.set_learning_rate(1);
  Student student(stream(), config_);
  load_snapshot(stream(), file("snapshot.msgpack"), student.model, &student.trainer);
  EXPECT_EQ(student.trainer.steps(stream()), 1000);
  EXPECT_EQ(student.trainer.learning_rate(), 0.01F);
  save_snapshot(stream(), directory_ / "again", student.model, &student.trainer);
  EXPECT_TRUE(bytes_in(directory_ / "again") == bytes_in(file("snapshot.msgpack")));
}

class SnapshotResumeTest : public ExampleTest {
 protected:
  testing::TemporaryDirectory directory_;
  std::filesystem::path path_ = directory_ / "snapshot.msgpack";
};
WARPFUSE_FOR_EVERY_OPTIMIZER(SnapshotResumeTest);

TEST_P(SnapshotResumeTest, KeepsTheOptimizersState) {
  for (const auto& [precision, limit] : {std::pair(Precision::kFp16, 0x1p-11), {Precision::kFp32, 1e-6}}) {
    Config config = plain_model(optimizer_);
    config.precision = precision;
    Student original(stream(), config);
    original.trainer.set_learning_rate(original.trainer.learning_rate() / 3);
    original.train(7);
    save_snapshot(stream(), path_, original.model, &original.trainer);

    Student resumed(stream(), config);
    load_snapshot(stream(), path_, resumed.model, &resumed.trainer);
    EXPECT_LE(relative_error(resumed.model.params(stream()), original.model.inference_params(stream())),
              limit);
    const TrainerState expected = original.trainer.state(stream());
    const TrainerState state = resumed.trainer.state(stream());
    EXPECT_EQ(state.counts, expected.counts);
    for (const auto& [name, values] : expected.floats) {
      if (name == "loss" || name.ends_with("total_of_norms")) continue;
      EXPECT_LE(relative_error(state.floats.at(name), values), limit) << name;
    }
  }
}

TEST_P(SnapshotResumeTest, WithoutAnOptimizerStartsAfreshFromItsParameters) {
  const Config config = plain_model(optimizer_);
  Model source(device(), config, 2, 3, /*seed=*/7);
  save_snapshot(stream(), path_, source);
  load_snapshot(stream(), path_, source);
  stream().synchronize();

  Student student(stream(), config);
  student.train(3);
  std::string warning;
  load_snapshot(stream(), path_, student.model, &student.trainer,
                [&](const std::string& text) { warning = text; });
  EXPECT_THAT(warning, ::testing::HasSubstr("afresh"));
  EXPECT_EQ(student.model.inference_params(stream()), source.params(stream()));
  EXPECT_TRUE(student.trainer.state(stream()) == Trainer(source).state(stream()));
}

class SnapshotFileTest : public testing::DeviceTest {
 protected:
  void SetUp() override { use_backend("cpu"); }

  Json saved(const Student& student) const {
    save_snapshot(stream(), path_, student.model, &student.trainer);
    return unpacked(path_);
  }

  auto loading(Student& student, const std::string& bytes) const {
    std::ofstream(path_, std::ios::binary) << bytes;
    return [&] { load_snapshot(stream(), path_, student.model, &student.trainer); };
  }

  testing::TemporaryDirectory directory_;
  std::filesystem::path path_ = directory_ / "snapshot.msgpack";
};

/// Each binary becomes its length.
Json outline(Json value) {
  if (value.is_binary()) return value.get_binary().size();
  if (!value.is_structured()) return value;
  for (Json& child : value) child = outline(child);
  return value;
}

TEST_F(SnapshotFileTest, NestsAsThePeerDoes) {
  const CompositeOptimizerConfig composite{{{{NovogradConfig{0.5F}, {LookaheadConfig{}}}, 768},
                                            {{SgdConfig{0.25F}, {AverageConfig{3}}}, 1000},
                                            {{AdamConfig{0.125F}}}}};
  Student student(
      stream(),
      plain_model({composite, {EmaConfig{}, ExponentialDecayConfig{0.5F, 100, 1}, BatchedConfig{2}}}));
  student.train(5);
  EXPECT_EQ(outline(saved(student)), Json::parse(R"({
    "n_params": 1904, "params_type": "__half", "params_binary": 3808,
    "optimizer": {"weights_ema_binary": 3808, "nested": {"learning_rate": 1, "learning_rate_factor": 0.5, "nested": {
      "current_step": 5, "averaged_gradients_binary": 7616, "averaged_gradients_half_binary": 3808,
      "nested": {"base_learning_rates": [0.5, 0.25, 0.125], "learning_rate_factor": 0.5, "nested": [
        {"weights_lookahead_binary": 1536, "nested": {"current_step": 2, "base_learning_rate": 0.25,
          "first_moments_binary": 3072, "per_layer_second_moments_binary": 12}},
        {"weights_average_binary": 2000, "weights_samples_binary": 6000,
         "nested": {"current_step": 2, "learning_rate": 0.125}},
        {"current_step": 2, "base_learning_rate": 0.0625, "first_moments_binary": 544,
         "second_moments_binary": 544, "param_steps_binary": 544}]}}}}})"));
}

TEST_F(SnapshotFileTest, PooledGradientsCarryThePeersLossScale) {
  Student student(stream(), plain_model({SgdConfig{}, {BatchedConfig{4}}}));
  student.trainer.gradient().upload(stream(), Floats(1904, 1));
  student.trainer.update(stream());
  Json snapshot = saved(student);
  float first = 0;
  std::memcpy(&first, snapshot["optimizer"]["averaged_gradients_binary"].get_binary().data(), sizeof first);
  EXPECT_EQ(first, 128 / 4);

  snapshot["optimizer"]["current_step"] = 4;  // when that mean has been used
  loading(student, packed(snapshot))();
  EXPECT_EQ(student.trainer.state(stream()).floats.at("optimizer.averaged_gradients"), Floats(1904));
}

TEST_F(SnapshotFileTest, WithoutAnOptimizerKeepsOnlyTheTrainersRate) {
  Student student(stream(), plain_model({}));
  const Floats start = student.model.params(stream());
  save_snapshot(stream(), path_, student.model);
  EXPECT_EQ(outline(unpacked(path_)),
            (Json{{"n_params", 1904}, {"params_type", "__half"}, {"params_binary", 3808}}));
  student.train(3);
  student.trainer.set_learning_rate(0.25F);
  load_snapshot(stream(), path_, student.model, &student.trainer);
  EXPECT_LE(relative_error(student.model.params(stream()), start), 0x1p-11);
  EXPECT_EQ(student.trainer.steps(stream()), 0);
  EXPECT_EQ(student.trainer.learning_rate(), 0.25F);
}

TEST_F(SnapshotFileTest, WhatDoesNotFitIsRefusedAndChangesNothing) {
  Student student(stream(), plain_model({}));
  const Json good = saved(student);
  student.train(1);
  const Floats params = student.model.params(stream());
  const auto with = [&](const std::string& pointer, const Json& value) {
    Json changed = good;
    changed[Json::json_pointer(pointer)] = value;
    return packed(changed);
  };
  const auto filled = [](size_t size, uint8_t byte = 0) { return Json::binary(std::vector(size, byte)); };
  const std::pair<std::string, std::string> cases[] = {
      {packed({{"params_binary", filled(200)}}), "holds 100 parameters, but the model has 1904"},
      {with("/n_params", int64_t{1} << 60), "n_params is 1152921504606846976, but it holds 1904"},
      {with("/params_binary", filled(3807)), "3807 bytes"},
      {with("/params_binary", filled(3808, 0xFF)), "not finite"},
      {with("/params_binary", "text"), "wrong type"},
      {with("/params_type", "double"), "'double'"},
      {with("/optimizer/second_moments_binary", filled(40)),
       "holds 10 values, but the config's optimizer needs 1904"},
      {with("/optimizer/current_step", -1), "current_step is -1"},
      {with("/optimizer/base_learning_rate", -1), "base_learning_rate' is -1"},
      {with("/optimizer", {{"nested", good["optimizer"]}}), "another optimizer"},
      {packed({{"snapshot", good}}), "no 'params_binary'"},
      {"", "empty"},
      {"\x89PNG", "damaged"},
      {"[1]", "right file"},
      {R"({"params_binary": {"bytes": [1, 256]}})", "something else"},
      {R"({"params_binary": {"bytes": [[1]]}})", "something else"},
      {R"({"a": )" + std::string(1 << 20, '['), "levels deep"},
      {"\x81\xA1k" + std::string(1 << 20, '\x91'), "levels deep"},
      {"\x81\xA1k\xDD\xFF\xFF\xFF\xFF" + std::string(1 << 20, '\xC0'), "values"},
      {"\x81\xA1k\xC6\xFF\xFF\xFF\xFF", "truncated"},
      {packed(good) + "more", "damaged"},
  };
  for (const auto& [bytes, words] : cases)
    EXPECT_THAT(loading(student, bytes), throws<FileError>("snapshot.msgpack", words));
  EXPECT_EQ(student.model.params(stream()), params);
  EXPECT_EQ(student.trainer.steps(stream()), 1);
}

TEST_F(SnapshotFileTest, AnyDamageLoadsOrIsRefused) {
  Config config =
      plain_model({NovogradConfig{}, {AverageConfig{2}, ExponentialDecayConfig{}, BatchedConfig{2}}});
  config.encoding = IdentityConfig{};
  config.network = {1, 1};
  Student student(stream(), config);
  const std::string whole = packed(saved(student));
  for (size_t at = 0; at < whole.size(); ++at) {
    ASSERT_THROW(loading(student, whole.substr(0, at))(), FileError) << "cut to " << at;
    std::string changed = whole;
    changed[at] = static_cast<char>(student.random());
    try {
      loading(student, changed)();
    } catch (const FileError& error) {
      ASSERT_THAT(error.what(), ::testing::HasSubstr("snapshot.msgpack"));
    }
  }
}

TEST_F(SnapshotFileTest, RefusesWhatThePeerCouldNotUse) {
  Student biased(stream(), awkward_model({}));
  EXPECT_THAT([&] { saved(biased); }, throws<ConfigError>("save_snapshot", "biases"));
  EXPECT_THAT([&] { load_snapshot(stream(), path_, biased.model); },
              throws<ConfigError>("load_snapshot", "biases"));
  Student huge(stream(), plain_model({}));
  huge.model.set_params(stream(), Floats(1904, 7e4F));
  EXPECT_THROW(saved(huge), DivergenceError);
  EXPECT_FALSE(exists(path_));
}

}  // namespace
}  // namespace warpfuse::field
