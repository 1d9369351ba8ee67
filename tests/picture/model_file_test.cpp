#include "warpfuse/field/model_file.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <xxhash.h>

#include <cmath>
#include <fstream>

#include "support/backends.h"
#include "support/files.h"
#include "warpfuse/field/snapshot.h"
#include "warpfuse/io/file.h"
#include "warpfuse/io/safetensors.h"

namespace warpfuse::field {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Made by `field fit` from a 2x2 picture: red and green above blue and white. Never regenerate it.
constexpr const char* kVersion1 = "tests/picture/version1.safetensors";

class ModelFileTest : public testing::BackendTest {
 protected:
  testing::TemporaryDirectory directory_;
  std::filesystem::path path_ = directory_ / "model.safetensors";
  Config config_ = default_picture_config(40, 24);
};
WARPFUSE_ON_EVERY_BACKEND(ModelFileTest);

TEST_P(ModelFileTest, RoundTripsExactly) {
  const Model model(device(), config_, 2, 4, 5);
  for (const auto& picture : {std::optional<PictureFormat>(), {{40, 24, 4, 16}}, {{1, 1, 4, 32}}}) {
    save_model(stream(), path_, model, picture);
    const SavedModel saved = load_model(stream(), path_);
    EXPECT_EQ(saved.picture, picture);
    EXPECT_EQ(saved.model.config(), config_);
    EXPECT_EQ(saved.model.n_outputs(), 4);
    EXPECT_TRUE(saved.model.params(stream()) == model.params(stream()));
  }
}

TEST_P(ModelFileTest, SavesNothingThatCouldNotBeUsed) {
  Model model(device(), config_, 2, 1);
  EXPECT_THROW(save_model(stream(), path_, model, PictureFormat{4, 4, 3}), ShapeError);
  std::vector<float> params = model.params(stream());
  params.back() = NAN;
  model.set_params(stream(), params);
  EXPECT_THROW(save_model(stream(), path_, model), DivergenceError);
  EXPECT_FALSE(exists(path_));
}

TEST_P(ModelFileTest, Version1StillDrawsItsPicture) {
  SavedModel saved = load_model(stream(), kVersion1);
  ASSERT_EQ(saved.picture, (PictureFormat{2, 2, 3, 8}));
  const io::Image image = render_picture(stream(), saved.model, {2, 2, 3, 32});
  const std::vector<float> expected = {1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1};
  EXPECT_THAT(std::get<std::vector<float>>(image.samples),
              ::testing::Pointwise(::testing::FloatNear(0.1), expected));
}

/// Five steps of Adam, under a decay and an EMA, towards 1 and -1 at two points. Never regenerate these
/// files.
class StoredModelTest : public testing::DeviceTest {
 protected:
  void SetUp() override { use_backend("cpu"); }

  SavedModel stored() const { return load_model(stream(), "tests/picture/version2.safetensors"); }

  void expect_outputs(Model& model, const std::vector<float>& expected, float tolerance = 1e-5F) const {
    std::vector<float> outputs(2);
    model.infer(stream(), row_major(kPoints, 2, 2), row_major(outputs.data(), 2, 1));
    EXPECT_THAT(outputs, ::testing::Pointwise(::testing::FloatNear(tolerance), expected));
  }

  void take_step(Trainer& trainer) const {
    trainer.train_step(stream(), row_major(kPoints, 2, 2), row_major(kTargets, 2, 1));
  }

  static constexpr float kPoints[] = {0.2F, 0.3F, 0.7F, 0.9F};
  static constexpr float kTargets[] = {1, -1};
  const std::vector<float> after_five_steps_ = {0.499134F, -0.459351F};
};

TEST_F(StoredModelTest, Version2StillResumes) {
  SavedModel saved = stored();
  EXPECT_EQ(saved.schedule, (FitSchedule{2, 7, 10, 100}));
  EXPECT_EQ(saved.scaling, (Scaling{{{1, 2}, {3, 4}}, {{5, 6}}}));
  expect_outputs(saved.model, after_five_steps_);
  Trainer trainer(saved.model);
  trainer.set_state(stream(), saved.trainer.value());
  take_step(trainer);
  EXPECT_EQ(trainer.steps(stream()), 6);
  expect_outputs(saved.model, {0.587231F, -0.541885F});
}

TEST_F(StoredModelTest, SnapshotsStillOpen) {
  const SavedModel saved = stored();
  Model model(device(), saved.model.config(), 2, 1);
  load_snapshot(stream(), "tests/picture/snapshot_halves.msgpack", model);
  expect_outputs(model, after_five_steps_, 2e-3F);

  Trainer trainer(model);
  load_snapshot(stream(), "tests/picture/snapshot.msgpack", model, &trainer);
  expect_outputs(model, after_five_steps_);
  const TrainerState state = trainer.state(stream());
  EXPECT_EQ(state.counts, saved.trainer.value().counts);
  for (const auto& [name, values] : saved.trainer.value().floats) {
    if (name.ends_with("loss")) continue;  // which a snapshot does not hold
    EXPECT_EQ(state.floats.at(name), values) << name;
  }
}

class DamagedModelTest : public testing::DeviceTest {
 protected:
  void SetUp() override { use_backend("cpu"); }

  auto loading(const std::string& bytes) const {
    std::ofstream(directory_ / "damaged", std::ios::binary) << bytes;
    return [this] { load_model(stream(), directory_ / "damaged"); };
  }

  /// Changes a file's metadata, and renews the checksum as docs/model-files.md describes it.
  static std::string resealed(const std::string& key, const std::string& value,
                              const std::filesystem::path& path = kVersion1) {
    io::Safetensors file = io::read_safetensors(path);
    file.metadata[key] = value;
    file.metadata.erase("checksum");
    uint64_t hash = 0;
    const auto add = [&](const std::string& text) { hash = XXH64(text.data(), text.size(), hash); };
    for (const auto& [name, text] : file.metadata) add(fmt::format("{}={}", name, text));
    for (const auto& [name, tensor] : file.tensors) {
      add(fmt::format("{}={}", name, tensor.dtype));
      add(tensor.bytes);
    }
    file.metadata["checksum"] = fmt::format("{:016x}", hash);
    return io::encode_safetensors(file);
  }

  testing::TemporaryDirectory directory_;
};

TEST_F(DamagedModelTest, EveryFlippedBitAndEveryCutIsNamed) {
  const std::string whole = io::read_file(kVersion1, 1 << 20);
  const auto named =
      ThrowsMessage<FileError>(::testing::ContainsRegex("damaged': .*(damaged|truncated|empty)"));
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
    ASSERT_THAT(loading(flipped), named) << "byte " << at;
    ASSERT_THAT(loading(whole.substr(0, at)), named) << "cut to " << at;
  }
}

TEST_F(DamagedModelTest, AValidChecksumIsNotTrusted) {
  const auto refused = [](const char* words) {
    return ThrowsMessage<FileError>(AllOf(HasSubstr("cannot read"), HasSubstr(words)));
  };
  EXPECT_NO_THROW(loading(resealed("note", "extra keys are allowed"))());
  EXPECT_THAT(loading(resealed("version", "3")), refused("newer warpfuse"));
  EXPECT_THAT(loading(resealed("picture.transfer", "srgb")), refused("srgb"));
  EXPECT_THAT(loading(resealed("picture.width", "1000000")), refused("1000000x2"));
  EXPECT_THAT(loading(resealed("picture.channels", "4")), refused("4 channels"));
  EXPECT_THAT(loading(resealed("n_inputs", "two")), refused("'two'"));
  EXPECT_THAT(loading(resealed("config", R"({"encoding": {"otype": "HashGrid", "log2_hashmap_size": 26}})")),
              refused("parameters but it holds"));

  const std::filesystem::path current = directory_ / "current";
  save_model(stream(), current, load_model(stream(), kVersion1).model);
  EXPECT_THAT(loading(resealed("max_level", "nan", current)), refused("nan"));
  EXPECT_THAT(loading(resealed("config", R"({"network": {"n_neurons": 9999}})", current)),
              refused("'layers.0.weight' to be [9999, 32]"));
}

}  // namespace
}  // namespace warpfuse::field
