// Every back end against the answers recorded from tiny-cuda-nn, at the tolerances that come with them.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "arrays.h"
#include "field/formulas/loss.h"
#include "field/layout.h"
#include "fixtures.h"
#include "peer_case.h"
#include "support/files.h"
#include "warpfuse/field/encoding.h"
#include "warpfuse/field/trainer.h"
#include "warpfuse/io/file.h"

namespace warpfuse::field {
namespace {

constexpr double kFp16Limit = 5e-3;
constexpr double kTrainingLossLimit = 2e-3;

class PeerTest : public NamedTest {
 protected:
  /// Those of a backward pass.
  struct Results {
    GuardedMatrix output, d_input, d_params;
  };

  GuardedMatrix given(const std::string& array, int cols) const {
    return {stream(), case_.stored(array), cols};
  }
  Results results() const {
    const int64_t rows = std::ssize(case_.stored("input")) / n_in_;
    return {{stream(), rows, n_out_}, {stream(), rows, n_in_}, {stream(), Floats(case_.n_params)}};
  }

  void expect_stored(const Results& results, const std::string& output = "output",
                     const std::string& d_input = "d_input", const std::string& d_params = "d_params") const {
    EXPECT_LE(relative_error(results.output.download(), case_.stored(output)), case_.limit()) << output;
    EXPECT_LE(relative_error(results.d_input.download(), case_.stored(d_input)), case_.limit()) << d_input;
    if (!case_.has(d_params)) return;  // there are none, or too many to store
    EXPECT_LE(relative_error(results.d_params.download(), case_.stored(d_params)), case_.limit()) << d_params;
  }

  /// Calls `check` with a model for each way in which the back end can compute it.
  void for_each_method(Config config, const std::function<void(Model&)>& check) const {
    const auto run = [&](const char* way, Precision precision, Method method) {
      SCOPED_TRACE(way);
      config.precision = precision;
      Model model(device(), config, n_in_, n_out_);
      model.set_method(method);
      check(model);
    };
    run("fp32", Precision::kFp32, Method::kAuto);
    if (!device().is_gpu()) return;
    run("fused", Precision::kFp16, Method::kFused);
    run("layered", Precision::kFp16, Method::kLayered);
  }

  const PeerCase case_{name()};
  const int n_in_ = case_.n_inputs;
  const int n_out_ = case_.n_outputs;
};

// Without the recordings these suites are empty, and PeerFilesTest is reported as skipped.
#define WARPFUSE_PEER_SUITE(Suite, kind)                \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite); \
  WARPFUSE_FOR_EVERY_NAME(Suite, peer_cases(kind))

class PeerEncodingTest : public PeerTest {};
WARPFUSE_PEER_SUITE(PeerEncodingTest, "encoding");
class PeerModelTest : public PeerTest {};
WARPFUSE_PEER_SUITE(PeerModelTest, "model");
class PeerTrainingTest : public PeerTest {};
WARPFUSE_PEER_SUITE(PeerTrainingTest, "train");
class PeerLossTest : public PeerTest {};
WARPFUSE_PEER_SUITE(PeerLossTest, "loss");

TEST_P(PeerEncodingTest, Agrees) {
  Encoding encoding(device(), case_.config.encoding, n_in_);
  const GuardedMatrix table(stream(), case_.params());
  const GuardedMatrix input = given("input", n_in_);
  const GuardedMatrix d_output = given("d_output", n_out_);
  const Results first = results();
  encoding.forward(stream(), table.span(), input.view(), first.output.view());
  encoding.backward(stream(), table.span(), input.view(), d_output.view(), first.d_params.span(),
                    first.d_input.view());
  expect_stored(first);
  if (!case_.has("dd_input")) return;

  const GuardedMatrix dd_input = given("dd_input", n_in_);
  const Results second = results();
  encoding.double_backward(stream(), table.span(), input.view(), d_output.view(), dd_input.view(),
                           second.d_params.span(), second.d_input.view(), second.output.view());
  expect_stored(second, "second_d_output", "second_input", "second_params");
}

// A network's kernels have encodings of their own.
TEST_P(PeerEncodingTest, AgreesThroughAModelThatCopiesItsFeatures) {
  const int padded = round_up(n_out_, 16);
  const bool pads_first = std::holds_alternative<SphericalHarmonicsConfig>(case_.config.encoding);
  Floats params(int64_t{padded} * padded);
  for (int i = 0; i < n_out_; ++i) params[i * padded + i + (pads_first ? padded - n_out_ : 0)] = 1;
  std::ranges::copy(case_.params(), std::back_inserter(params));

  Model model(device(), {case_.config.encoding, {.n_hidden_layers = 0}}, n_in_, n_out_);
  model.set_method(Method::kFused);
  model.set_params(stream(), params);
  const GuardedMatrix input = given("input", n_in_);
  const GuardedMatrix output(stream(), input.view().rows(), n_out_);
  model.infer(stream(), input.view(), output.view());
  EXPECT_LE(relative_error(output.download(), case_.stored(case_.is_fp16 ? "output" : "output_fp16")),
            kFp16Limit);
}

TEST_P(PeerModelTest, Agrees) {
  const GuardedMatrix input = given("input", n_in_);
  const GuardedMatrix d_output = given("d_output", n_out_);
  for_each_method(case_.config, [&](Model& model) {
    model.set_params(stream(), case_.params());
    const Results arrays = results();
    model.infer(stream(), input.view(), arrays.output.view());
    model.backward(stream(), input.view(), d_output.view(), arrays.d_params.span(), arrays.d_input.view());
    expect_stored(arrays);
  });
}

TEST_P(PeerTrainingTest, StartsFromTheSameParameters) {
  const Floats initial = Model(device(), case_.config, n_in_, n_out_).params(stream());
  const Floats expected = case_.stored("default_init");
  const int64_t table = ModelLayout(case_.config, n_in_, n_out_).n_network_params;
  const int64_t table_size = case_.n_params - table;
  ASSERT_LE(relative_error(initial, expected), 1e-6);
  EXPECT_LE(relative_error(part(initial, table, table_size), part(expected, table, table_size)), 1e-6);
}

TEST_P(PeerTrainingTest, Agrees) {
  const GuardedMatrix input = given("input", n_in_);
  const GuardedMatrix target = given("target", n_out_);
  for_each_method(case_.config, [&](Model& model) {
    model.set_params(stream(), case_.params());
    Trainer trainer(model);
    trainer.accumulate(stream(), input.view(), target.view());
    EXPECT_LE(relative_error(trainer.gradient().download(stream()), case_.stored("d_params")), kFp16Limit);
    trainer = Trainer(model);
    for (const float loss : case_.stored("output")) {
      trainer.train_step(stream(), input.view(), target.view());
      EXPECT_NEAR(trainer.loss(stream()), loss, loss * kTrainingLossLimit);
    }
  });
}

TEST_P(PeerLossTest, AgreesThroughAModelThatCopiesItsInput) {
  constexpr int64_t kPadded = 16;
  Floats weights(kPadded * kPadded);
  for (int i = 0; i < n_out_; ++i) weights[i * kPadded + i] = 1;

  const Floats prediction = case_.stored("input");
  const Floats d_prediction = case_.stored("d_input");
  Doubles d_weights(weights.size());
  for (int64_t i = 0; i < std::ssize(prediction); ++i) {
    const int64_t row = i % n_out_;
    for (int col = 0; col < kPadded; ++col)
      d_weights[row * kPadded + col] += d_prediction[i] * (col < n_out_ ? prediction[i - row + col] : 1.0);
  }
  const Floats terms = case_.stored("output");
  const double loss = std::accumulate(terms.begin(), terms.end(), 0.0);

  const GuardedMatrix input = given("input", n_out_);
  const GuardedMatrix target = given("target", n_out_);
  const GuardedMatrix pdf = given("pdf", n_out_);
  for_each_method({IdentityConfig{}, {.n_hidden_layers = 0}, case_.config.loss}, [&](Model& model) {
    const double limit = model.config().precision == Precision::kFp16 ? kFp16Limit : case_.limit();
    model.set_params(stream(), weights);
    Trainer trainer(model);
    trainer.accumulate(stream(), input.view(), target.view(),
                       case_.has("pdf") ? pdf.view() : MatrixView<float>{});
    EXPECT_LE(relative_error(trainer.gradient().download(stream()), d_weights), limit);
    trainer.update(stream());
    EXPECT_NEAR(trainer.loss(stream()), loss, std::abs(loss) * limit);
  });
}

class PeerFilesTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!testing::reference_directory()) GTEST_SKIP() << "set WARPFUSE_REFERENCE_DIR";
  }
  static void fail_on_warning(const std::string& warning) { ADD_FAILURE() << warning; }
};

// The tests of optimizers and snapshots run the cases of their kinds.
TEST_F(PeerFilesTest, EveryCaseIsOfAKindThatIsTested) {
  size_t n_tested = 0;
  for (const char* kind : {"encoding", "model", "train", "loss", "optimizer", "snapshot"})
    n_tested += peer_cases(kind).size();
  EXPECT_EQ(peer_cases().size(), 84);
  EXPECT_EQ(n_tested, 84);
}

// A model shows only the sums of these terms.
TEST_F(PeerFilesTest, TheLossFormulasGiveEachTerm) {
  using enum Loss;
  using Formula = LossTerm<float> (*)(float, float, float, float);
  const Formula formulas[] = {loss_term<kL2>,    loss_term<kRelativeL2>,   loss_term<kRelativeL2Luminance>,
                              loss_term<kL1>,    loss_term<kRelativeL1>,   loss_term<kMape>,
                              loss_term<kSmape>, loss_term<kCrossEntropy>, loss_term<kVariance>};
  for (const std::string& name : peer_cases("loss")) {
    const PeerCase recording(name);
    const int n = recording.n_outputs;
    const Floats prediction = recording.stored("input");
    const Floats target = recording.stored("target");
    const Floats pdf = recording.has("pdf") ? recording.stored("pdf") : Floats(target.size(), 1);
    Floats values;
    Floats gradients;
    for (size_t i = 0; i < target.size(); ++i) {
      float luminance = 0;
      for (int j = 0; j < n; ++j) luminance += luminance_weight(j, n) * prediction[i - i % n + j];
      const auto term =
          formulas[static_cast<int>(recording.config.loss)](prediction[i], target[i], pdf[i], luminance);
      values.push_back(term.value / static_cast<float>(target.size()));
      gradients.push_back(term.gradient / static_cast<float>(target.size()));
    }
    EXPECT_LE(relative_error(values, recording.stored("output")), recording.limit()) << name;
    EXPECT_LE(relative_error(gradients, recording.stored("d_input")), recording.limit()) << name;
  }
}

TEST_F(PeerFilesTest, GridsHaveTheSameSizes) {
  using Json = nlohmann::json;
  const Json grids = Json::parse(io::read_file(recorded("grid_sizes.json"), 1 << 20));
  ASSERT_FALSE(grids.empty());
  for (const Json& grid : grids) {
    const Config config = parse_config(Json{{"encoding", grid["encoding"]}}.dump(), "grid", fail_on_warning);
    const auto expected = grid["n_params"].get<int64_t>();
    EXPECT_EQ(EncodingLayout(config.encoding, grid["n_input_dims"]).n_params, expected) << grid.dump();
    EXPECT_EQ(Float64Encoding(config.encoding, grid["n_input_dims"]).n_params(), expected) << grid.dump();
  }
}

TEST_F(PeerFilesTest, ConfigsLoadWithoutAWarning) {
  Config one_blob = kOneBlobConfig;
  one_blob.network.n_neurons = 128;
  EXPECT_EQ(load_config(recorded("config.json"), fail_on_warning), one_blob);
  EXPECT_EQ(load_config(recorded("config_oneblob.json"), fail_on_warning), one_blob);
  EXPECT_EQ(load_config(recorded("config_hash.json"), fail_on_warning), kHashConfig);
}

}  // namespace
}  // namespace warpfuse::field
