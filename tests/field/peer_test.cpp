// Answers recorded from tiny-cuda-nn, at the tolerances that come with them.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "arrays.h"
#include "field/formulas/loss.h"
#include "field/layout.h"
#include "fixtures.h"
#include "support/files.h"
#include "warpfuse/field/encoding.h"
#include "warpfuse/field/trainer.h"
#include "warpfuse/io/file.h"
#include "warpfuse/io/npy.h"

namespace warpfuse::field {
namespace {

using Json = nlohmann::json;
using Names = std::vector<std::string>;

constexpr double kFp16Limit = 5e-3;
constexpr double kFp32EncodingLimit = 2e-4;
constexpr double kFullSizeGridLimit = 2e-3;
constexpr double kFp32LossLimit = 1e-5;
constexpr double kTrainingLossLimit = 2e-3;

std::filesystem::path recorded(const std::string& name) {
  return testing::reference_directory().value() / "field" / name;
}
Json read_json(const std::filesystem::path& path) { return Json::parse(io::read_file(path, 1 << 20)); }
void fail_on_warning(const std::string& warning) { ADD_FAILURE() << warning; }

class PeerTest : public NamedTest {
 protected:
  void SetUp() override {
    if (!testing::reference_directory()) GTEST_SKIP() << "set WARPFUSE_REFERENCE_DIR";
    facts_ = read_json(recorded("cases") / name() / "case.json");
    config_ = parse_config(facts_["config"].dump(), name(), fail_on_warning);
    n_in_ = facts_.value("n_input_dims", 0);
    n_out_ = facts_.value("n_output_dims", 0);
    NamedTest::SetUp();
  }

  bool has(const std::string& array) const { return facts_["arrays"].contains(array); }
  static Floats stored(const std::string& array) {
    return io::read_npy(recorded("cases") / name() / (array + ".npy")).values;
  }

  Floats params() const {
    if (has("params")) return stored("params");
    Floats values(facts_["n_params"].get<size_t>());
    for (uint32_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(i * 2654435761U >> 21) / 1024 - 1;
    return values;
  }

  /// The arrays of a case that has a forward and a backward pass.
  struct Passes {
    GuardedMatrix input, d_output, output, d_input, d_params;
  };

  Passes passes() const {
    const auto rows = facts_["arrays"]["input"][0].get<int64_t>();
    return {{stream(), stored("input"), n_in_},
            {stream(), stored("d_output"), n_out_},
            {stream(), rows, n_out_},
            {stream(), rows, n_in_},
            {stream(), Floats(facts_["n_params"].get<size_t>())}};
  }

  void expect_stored(const Passes& passes, double limit) const {
    EXPECT_LE(relative_error(passes.output.download(), stored("output")), limit);
    EXPECT_LE(relative_error(passes.d_input.download(), stored("d_input")), limit);
    EXPECT_LE(has("d_params") ? relative_error(passes.d_params.download(), stored("d_params")) : 0, limit);
  }

  Json facts_;
  Config config_;
  int n_in_ = 0;
  int n_out_ = 0;
};

class PeerEncodingTest : public PeerTest {};
const Names kEncodingCases = {"enc_identity",
                              "enc_oneblob_4",
                              "enc_oneblob_16",
                              "enc_oneblob_64",
                              "enc_dense_2d_linear",
                              "enc_dense_2d_nearest",
                              "enc_dense_2d_smoothstep",
                              "enc_dense_3d_linear",
                              "enc_dense_3d_nearest",
                              "enc_dense_3d_smoothstep",
                              "enc_tiled_2d_linear",
                              "enc_tiled_2d_nearest",
                              "enc_tiled_2d_smoothstep",
                              "enc_tiled_3d_linear",
                              "enc_tiled_3d_nearest",
                              "enc_tiled_3d_smoothstep",
                              "enc_hash_2d_linear",
                              "enc_hash_2d_nearest",
                              "enc_hash_2d_smoothstep",
                              "enc_hash_3d_linear",
                              "enc_hash_3d_nearest",
                              "enc_hash_3d_smoothstep",
                              "enc_hash_2d_f8",
                              "enc_hash_3d_f1",
                              "enc_hash_4d_f4",
                              "enc_hash_2d_outside",
                              "enc_hash_2d_full_size",
                              "enc_hash_3d_full_size"};
WARPFUSE_FOR_EVERY_NAME(PeerEncodingTest, kEncodingCases);

TEST_P(PeerEncodingTest, Agrees) {
  Encoding encoding(device(), config_.encoding, n_in_);
  const GuardedMatrix table(stream(), params());
  const Passes arrays = passes();
  encoding.forward(stream(), table.span(), arrays.input.view(), arrays.output.view());
  encoding.backward(stream(), table.span(), arrays.input.view(), arrays.d_output.view(),
                    arrays.d_params.span(), arrays.d_input.view());
  expect_stored(arrays, facts_["precision"] == "fp16"   ? kFp16Limit
                        : name().ends_with("full_size") ? kFullSizeGridLimit
                                                        : kFp32EncodingLimit);
}

class PeerModelTest : public PeerTest {};
const Names kModelCases = {
    "mlp_128x2_relu",       "mlp_32x2_none", "mlp_32x2_relu", "mlp_32x2_sigmoid",     "mlp_48x2_wide_output",
    "mlp_64x3_out_sigmoid", "mlp_no_hidden", "model_hash_2d", "model_hash_3d_padded", "model_oneblob"};
WARPFUSE_FOR_EVERY_NAME(PeerModelTest, kModelCases);

TEST_P(PeerModelTest, Agrees) {
  Model model(device(), config_, n_in_, n_out_);
  model.set_params(stream(), params());
  const Passes arrays = passes();
  model.infer(stream(), arrays.input.view(), arrays.output.view());
  model.backward(stream(), arrays.input.view(), arrays.d_output.view(), arrays.d_params.span(),
                 arrays.d_input.view());
  expect_stored(arrays, kFp16Limit);
}

class PeerTrainingTest : public PeerTest {};
const Names kTrainingCases = {"train_hash_adam", "train_oneblob_adam"};
WARPFUSE_FOR_EVERY_NAME(PeerTrainingTest, kTrainingCases);

TEST_P(PeerTrainingTest, Agrees) {
  Model model(device(), config_, n_in_, n_out_);
  const Floats initial = model.params(stream());
  const Floats default_init = stored("default_init");
  const int64_t table = ModelLayout(config_, n_in_, n_out_).n_network_params;
  const int64_t table_size = model.n_params() - table;
  EXPECT_LE(relative_error(initial, default_init), 1e-6);
  EXPECT_LE(relative_error(part(initial, table, table_size), part(default_init, table, table_size)), 1e-6);

  model.set_params(stream(), params());
  Trainer trainer(model);
  const GuardedMatrix input(stream(), stored("input"), n_in_);
  const GuardedMatrix target(stream(), stored("target"), n_out_);
  trainer.accumulate(stream(), input.view(), target.view());
  EXPECT_LE(relative_error(trainer.gradient().download(stream()), stored("d_params")), kFp16Limit);
  trainer = Trainer(model);
  for (const float loss : stored("output")) {
    trainer.train_step(stream(), input.view(), target.view());
    EXPECT_NEAR(trainer.loss(stream()), loss, loss * kTrainingLossLimit);
  }
}

class PeerLossTest : public PeerTest {};
const Names kLossCases = {"loss_l2", "loss_relativel2"};
WARPFUSE_FOR_EVERY_NAME(PeerLossTest, kLossCases);

TEST_P(PeerLossTest, FormulaAgrees) {
  Floats values = stored("input");
  Floats gradients = stored("target");
  const auto count = static_cast<float>(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const auto term = config_.loss == Loss::kL2 ? loss_term<Loss::kL2>(values[i], gradients[i])
                                                : loss_term<Loss::kRelativeL2>(values[i], gradients[i]);
    values[i] = term.value / count;
    gradients[i] = term.gradient / count;
  }
  EXPECT_LE(relative_error(values, stored("output")), kFp32LossLimit);
  EXPECT_LE(relative_error(gradients, stored("d_input")), kFp32LossLimit);
}

TEST_P(PeerLossTest, AgreesThroughAModelThatCopiesItsInput) {
  constexpr int64_t kPadded = 16;
  Model model(device(), {IdentityConfig{}, {.n_hidden_layers = 0}, config_.loss}, n_out_, n_out_);
  Floats weights(kPadded * kPadded);
  for (int i = 0; i < n_out_; ++i) weights[i * kPadded + i] = 1;
  model.set_params(stream(), weights);

  const Floats prediction = stored("input");
  const Floats d_prediction = stored("d_input");
  std::vector<double> d_weights(weights.size());
  for (int64_t i = 0; i < std::ssize(prediction); ++i) {
    const int64_t row = i % n_out_;
    for (int col = 0; col < kPadded; ++col)
      d_weights[row * kPadded + col] += d_prediction[i] * (col < n_out_ ? prediction[i - row + col] : 1.0);
  }
  const Floats terms = stored("output");
  const double loss = std::accumulate(terms.begin(), terms.end(), 0.0);

  const double limit = device().is_gpu() ? kFp16Limit : kFp32LossLimit;
  const GuardedMatrix input(stream(), prediction, n_out_);
  const GuardedMatrix target(stream(), stored("target"), n_out_);
  Trainer trainer(model);
  trainer.accumulate(stream(), input.view(), target.view());
  EXPECT_LE(relative_error(trainer.gradient().download(stream()), d_weights), limit);
  trainer.update(stream());
  EXPECT_NEAR(trainer.loss(stream()), loss, loss * limit);
}

TEST(PeerFilesTest, GridsHaveTheSameSizes) {
  if (!testing::reference_directory()) GTEST_SKIP() << "set WARPFUSE_REFERENCE_DIR";
  const Json grids = read_json(recorded("grid_sizes.json"));
  ASSERT_FALSE(grids.empty());
  for (const Json& grid : grids) {
    const Config config = parse_config(Json{{"encoding", grid["encoding"]}}.dump(), "grid", fail_on_warning);
    EXPECT_EQ(EncodingLayout(config.encoding, grid["n_input_dims"]).n_params, grid["n_params"].get<int64_t>())
        << grid.dump();
  }
}

TEST(PeerFilesTest, ConfigsLoadWithoutAWarning) {
  if (!testing::reference_directory()) GTEST_SKIP() << "set WARPFUSE_REFERENCE_DIR";
  Config one_blob = kOneBlobConfig;
  one_blob.network.n_neurons = 128;
  EXPECT_EQ(load_config(recorded("config.json"), fail_on_warning), one_blob);
  EXPECT_EQ(load_config(recorded("config_oneblob.json"), fail_on_warning), one_blob);
  EXPECT_EQ(load_config(recorded("config_hash.json"), fail_on_warning), kHashConfig);
}

}  // namespace
}  // namespace warpfuse::field
