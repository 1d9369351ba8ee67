#include <cmath>
#include <csignal>
#include <random>

#include "cli/field_fixture.h"
#include "warpfuse/io/npy.h"

namespace warpfuse::cli {
namespace {

using ::testing::_;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using Row = std::vector<float>;

constexpr const char* kConfig = R"({
  "encoding": {"otype": "HashGrid", "n_levels": 4, "base_resolution": 2, "log2_hashmap_size": 8},
  "network": {"n_neurons": 16, "n_hidden_layers": 1}, "loss": {"otype": "L2"}, "deterministic": true,
  "optimizer": {"otype": "EMA", "decay": 0.9, "nested": {"otype": "Adam", "learning_rate": 0.01}}})";

class ArraysCommandTest : public FieldFixture {
 protected:
  ArraysCommandTest() {
    io::write_file(shell_ / "c.json", kConfig);
    sample("", 2000, 2, [](Row& x) { return Row{x[0] * x[1]}; });
  }

  /// Writes x<suffix>.npy and y<suffix>.npy. `function` gets a point of the unit cube, and may move it.
  void sample(const std::string& suffix, int64_t rows, int64_t cols,
              const std::function<Row(Row&)>& function) {
    Row inputs;
    Row targets;
    for (int64_t row = 0; row < rows; ++row) {
      Row x(cols);
      for (float& value : x) value = std::uniform_real_distribution<float>()(random_);
      std::ranges::copy(function(x), std::back_inserter(targets));
      std::ranges::copy(x, std::back_inserter(inputs));
    }
    const auto write = [&](const char* name, const Row& values) {
      std::vector<int64_t> shape = {rows, std::ssize(values) / rows};
      if (shape[1] == 1) shape.pop_back();
      io::write_npy(shell_ / (name + suffix + ".npy"), {shape, values});
    };
    write("x", inputs);
    write("y", targets);
  }

  /// kConfig, with the keys of `patch` in place of its own.
  void write_config(const std::string& name, const char* patch) const {
    auto config = nlohmann::json::parse(kConfig);
    config.merge_patch(nlohmann::json::parse(patch));
    io::write_file(shell_ / name, config.dump());
  }

  io::NpyArray read(const std::string& name) const { return io::read_npy(shell_ / name); }
  Outcome fit(const std::string& flags) const { return field("fit --input x.npy --target y.npy " + flags); }
  io::NpyArray eval(const std::string& model, const std::string& input = "x.npy") const {
    EXPECT_THAT(field(fmt::format("eval {} --input {} --output out.npy", model, input)), succeeds());
    return read("out.npy");
  }

  static double rms_difference(const io::NpyArray& a, const io::NpyArray& b, int64_t first = 0,
                               int64_t step = 1) {
    EXPECT_EQ(a.values.size(), b.values.size());
    double sum = 0;
    for (size_t i = first; i < a.values.size(); i += step) sum += std::pow(a.values[i] - b.values.at(i), 2);
    return std::sqrt(sum * static_cast<double>(step) / static_cast<double>(a.values.size()));
  }

  std::mt19937 random_{1};
};
INSTANTIATE_TEST_SUITE_P(On, ArraysCommandTest, ::testing::Values("cpu", "cuda"),
                         [](const auto& backend) { return backend.param; });

TEST_P(ArraysCommandTest, TheDefaultsLearnDataOfAnyRangeAndWidth) {
  for (const int cols : {1, 3, 9}) {
    const auto function = [](Row& x) {
      Row y = {5000 + 100 * std::sin(4 * x[0] + 2 * x.back()), 1e-4F * x[0] * x[x.size() / 2], 7};
      for (size_t i = 0; i < x.size(); ++i) x[i] = i % 2 == 0 ? 300 * x[i] - 1000 : 1e-3F * x[i];
      return y;
    };
    sample("", 5000, cols, function);
    sample("_new", 500, cols, function);
    ASSERT_THAT(fit("--steps 400 --batch 512 --json results.json"), FieldsAre(0, HasSubstr("RMSE"), ""));
    const double error = rms_difference(eval("y.safetensors"), read("y.npy"));
    EXPECT_NEAR(results()["rmse"], error, 0.01 * error);

    const io::NpyArray output = eval("y.safetensors", "x_new.npy");
    EXPECT_THAT(output.shape, ElementsAre(500, 3));
    EXPECT_LT(rms_difference(output, read("y_new.npy"), 0, 3), 3) << cols;
    EXPECT_LT(rms_difference(output, read("y_new.npy"), 1, 3), 2e-6) << cols;
    EXPECT_EQ(output.values[2], 7);
  }
}

TEST_P(ArraysCommandTest, ThePdfDividesTheLoss) {
  // Each input has the target 0 as often as 1, and the best guess is their mean weighted by 1 / pdf.
  int row = 0;
  sample("", 1000, 1, [&](Row& x) {
    x[0] = 0.5F;
    return Row(2, static_cast<float>(row++ % 2));
  });
  Row pdf = read("y.npy").values;
  for (size_t i = 0; i < pdf.size(); i += 2) pdf[i] = std::exchange(pdf[i + 1], 1) == 1 ? 3 : 1;
  io::write_npy(shell_ / "each.npy", {{1000, 2}, pdf});
  for (size_t i = 0; i < 1000; ++i) pdf[i] = pdf[2 * i];
  io::write_npy(shell_ / "shared.npy", {{1000}, {pdf.begin(), pdf.begin() + 1000}});

  for (const auto& [flags, second] :
       {std::pair("--pdf each.npy --batch 500", 0.5), {"--pdf shared.npy", 0.25}}) {
    ASSERT_THAT(fit(fmt::format("--config c.json --steps 300 {}", flags)), succeeds());
    const Row output = eval("y.safetensors").values;
    EXPECT_NEAR(output[0], 0.25, 0.02) << flags;
    EXPECT_NEAR(output[1], second, 0.02) << flags;
  }
}

TEST_P(ArraysCommandTest, ALongerResumedFitIsTheFitOfThatLength) {
  const std::string flags = "--config c.json --normalize --batch 300 --seed 5 --cooldown 0 ";
  ASSERT_THAT(fit(flags + "--steps 50 --output whole"), succeeds());
  ASSERT_THAT(fit(flags + "--steps 20 --output parts"), succeeds());
  EXPECT_THAT(fit("--resume parts"), fails(2, "20 steps already"));
  ASSERT_THAT(fit("--resume parts --steps 50"), succeeds());
  EXPECT_TRUE(shell_.read("parts") == shell_.read("whole"));
}

TEST_P(ArraysCommandTest, AnInterruptedFitResumesExactly) {
  const std::string flags = "--config c.json --batch 300 ";
  const std::string endless =
      command("fit -i x.npy -t y.npy --steps 1000000000 -o parts --json results.json " + flags);
  ASSERT_THAT(shell_.interrupt(endless, " left", SIGINT),
              FieldsAre(128 + SIGINT, HasSubstr("--resume"), HasSubstr("steps/s")));
  const std::string end = fmt::format("--cooldown 7 --steps {} ", results()["steps"].get<int>() + 10);
  ASSERT_THAT(fit(end + "--resume parts"), succeeds());
  ASSERT_THAT(fit(end + flags + "--output whole"), succeeds());
  EXPECT_TRUE(shell_.read("parts") == shell_.read("whole"));
}

TEST_P(ArraysCommandTest, WarnsOfInputsThatAConfigsGridDoesNotCover) {
  sample("", 100, 2, [](Row& x) { return Row{x[1] -= 2}; });
  EXPECT_THAT(fit("-c c.json --steps 1").err, AllOf(HasSubstr("column 1"), HasSubstr("--normalize")));
  EXPECT_THAT(fit("-c c.json --steps 1 --normalize"), FieldsAre(0, HasSubstr("normalized"), ""));
  EXPECT_THAT(failing("export y.safetensors", "old.msgpack"), fails(1, "normalizes"));
}

TEST_P(ArraysCommandTest, WarnsOfInputsThatASavedModelsGridDoesNotCover) {
  sample("_far", 2000, 2, [](Row& x) { return Row{x[1] -= 2}; });
  ASSERT_THAT(fit("-c c.json --steps 1 -o near"), succeeds());
  ASSERT_THAT(field("fit -i x_far.npy -t y_far.npy -c c.json --normalize --steps 1 -o far"), succeeds());
  for (const char* use : {"eval -o out.npy", "fit -t y.npy --steps 2 -o out --resume"}) {
    const auto with = [&](const char* model, const char* input) {
      return field(fmt::format("{} {} -i {}", use, model, input));
    };
    EXPECT_THAT(with("near", "x.npy"), FieldsAre(0, _, "")) << use;
    EXPECT_THAT(with("far", "x_far.npy"), FieldsAre(0, _, "")) << use;
    EXPECT_THAT(with("near", "x_far.npy"),
                FieldsAre(0, _, AllOf(HasSubstr("column 1"), HasSubstr("[0, 1]"))));
    EXPECT_THAT(with("far", "x.npy"), FieldsAre(0, _, AllOf(HasSubstr("column 1"), HasSubstr("[-1.99"))));
  }
}

TEST_P(ArraysCommandTest, AResumedSnapshotsAveragesStartFromItsWeights) {
  ASSERT_THAT(fit("-c c.json --steps 100 --json results.json"), succeeds());
  const double before = results()["rmse"];
  ASSERT_THAT(field("export y.safetensors -o m.msgpack"), succeeds());
  write_config("slow.json", R"({"optimizer": {"nested": {"otype": "Batched", "batch_size_multiplier": 4,
    "nested": {"otype": "Lookahead", "nested": {"otype": "Adam", "learning_rate": 1e-5}}}}})");
  EXPECT_THAT(fit("--resume m.msgpack -c slow.json --steps 8 --json results.json"),
              FieldsAre(0, _, HasSubstr("afresh")));
  EXPECT_LT(results()["rmse"], 1.1 * before);
}

TEST_P(ArraysCommandTest, OnlyTrainingNeedsASnapshotsLossAndOptimizer) {
  ASSERT_THAT(fit("-c c.json --steps 10"), succeeds());
  ASSERT_THAT(field("export y.safetensors -o m.msgpack"), succeeds());
  const std::string model = "m.msgpack -c other.json --n-inputs 2 --n-outputs 1";
  const Row expected = eval("m.msgpack -c c.json --n-outputs 1").values;
  for (const auto& [patch, name] : {std::pair(R"({"loss": {"otype": "Huber"}})", "Huber"),
                                    {R"({"optimizer": {"nested": {"otype": "Shampoo"}}})", "Shampoo"},
                                    {R"({"optimizer": {"decay": 2}})", "optimizer.decay"}}) {
    write_config("other.json", patch);
    for (const char* use : {"eval -i x.npy -o out.npy", "weights", "export -o m.cuh"}) {
      EXPECT_THAT(field(fmt::format("{} {}", use, model)),
                  FieldsAre(0, _, AllOf(HasSubstr(name), HasSubstr("default"))));
    }
    EXPECT_EQ(read("out.npy").values, expected);
    EXPECT_THAT(fit("--resume m.msgpack -c other.json"), fails(1, name));
    EXPECT_THAT(fit("-c other.json"), fails(1, name));
  }
  write_config("other.json", R"({"network": {"activation": "Mish"}})");
  EXPECT_THAT(field("weights " + model), fails(1, "Mish"));
}

TEST_P(ArraysCommandTest, AFitRefusesTheExtensionOfAnotherFormat) {
  for (const char* name : {"old.npy", "old.cuh", "old.h", "old.json", "old.MsgPack", "old.png", "old.exr"}) {
    EXPECT_THAT(failing("fit -i x.npy -t y.npy", name), fails(2, ".safetensors")) << name;
  }
}

TEST_P(ArraysCommandTest, EvaluatesMoreRowsThanAChunkByEitherMethod) {
  ASSERT_THAT(fit("-c c.json --steps 100 --method layered"), succeeds());
  const io::NpyArray once = eval("y.safetensors --method fused");
  EXPECT_LT(rms_difference(once, eval("y.safetensors --method layered")), 2e-3);
  const auto repeated = [](const io::NpyArray& table) {
    io::NpyArray result{{400 * table.rows(), table.cols()}, {}};
    for (int i = 0; i < 400; ++i) std::ranges::copy(table.values, std::back_inserter(result.values));
    return result;
  };
  io::write_npy(shell_ / "many.npy", repeated(read("x.npy")));
  EXPECT_LT(rms_difference(eval("y.safetensors", "many.npy"), repeated(once)), 1e-6);
  io::write_npy(shell_ / "none.npy", {{0, 2}, {}});
  EXPECT_THAT(eval("y.safetensors", "none.npy").shape, ElementsAre(0, 1));
}

TEST_P(ArraysCommandTest, EvaluatesAndResumesThePeersSnapshot) {
  const auto reference = testing::reference_directory();
  if (!reference) GTEST_SKIP() << "no reference data";
  const auto folder = std::filesystem::absolute(*reference / "field/cases/snapshot_image");
  const auto description = nlohmann::json::parse(io::read_file(folder / "case.json", 1 << 20));
  io::write_file(shell_ / "c.json", description["config"].dump());
  const io::NpyArray expected = io::read_npy(folder / "output.npy");
  const io::NpyArray zero{expected.shape, Row(expected.values.size())};
  const io::NpyArray output =
      eval(fmt::format("'{}/snapshot.msgpack' --config c.json --n-outputs 3", folder.string()),
           fmt::format("'{}/input.npy'", folder.string()));
  EXPECT_LT(rms_difference(output, expected), 5e-3 * rms_difference(expected, zero));

  const std::string resume =
      fmt::format("fit -i '{0}/input.npy' -t '{0}/target.npy' --resume '{0}/snapshot.msgpack' --batch 64 -c ",
                  folder.string());
  EXPECT_THAT(field(resume + "c.json"), FieldsAre(0, HasSubstr("Trained  2000 steps"), ""));
  EXPECT_THAT(field(resume + "c.json --steps 100"), fails(2, "1000 steps already"));
  auto averaged = description["config"];
  averaged["optimizer"] = {{"otype", "EMA"}, {"nested", averaged["optimizer"]}};
  io::write_file(shell_ / "ema.json", averaged.dump());
  EXPECT_THAT(field(resume + "ema.json --steps 3"),
              FieldsAre(0, HasSubstr("Trained  3 steps"),
                        AllOf(HasSubstr("another optimizer"), HasSubstr("afresh"))));
}

TEST_P(ArraysCommandTest, ExportsKeepTheModel) {
  ASSERT_THAT(fit("-c c.json --steps 100"), succeeds());
  const io::NpyArray expected = eval("y.safetensors");
  for (const char* name : {"m.msgpack", "m.json", "m.safetensors"}) {
    ASSERT_THAT(field(fmt::format("export y.safetensors --output {}", name)), succeeds());
  }
  EXPECT_LT(rms_difference(eval("m.msgpack --config m.json --n-outputs 1"), expected), 2e-3);
  EXPECT_EQ(eval("m.safetensors").values, expected.values);
  EXPECT_LT(shell_.read("m.safetensors").size(), shell_.read("y.safetensors").size() / 2);

  ASSERT_THAT(fit("--resume m.msgpack --config m.json --steps 1 --json results.json"), succeeds());
  EXPECT_LT(results()["rmse"], 0.1);

  EXPECT_THAT(field("export y.safetensors -o my-field.cuh").out, HasSubstr("my_field(input[2], output[1])"));
  EXPECT_THAT(shell_.read("my-field.cuh"), HasSubstr("kParams["));
  ASSERT_THAT(field("export y.safetensors -o f.h --name g --params g.bin --json results.json"), succeeds());
  EXPECT_EQ(shell_.read("g.bin").size(), 4 * results()["parameters"].get<size_t>());
  EXPECT_THAT(shell_.read("f.h"), AllOf(HasSubstr("void g("), Not(HasSubstr("kParams["))));
}

TEST_P(ArraysCommandTest, NamedWeightsAreTheOnesThatEvalUses) {
  io::write_file(shell_ / "linear.json",
                 R"({"encoding": {"otype": "Identity"}, "network": {"n_hidden_layers": 0, "bias": true}})");
  ASSERT_THAT(fit("-c linear.json --steps 20"), succeeds());
  ASSERT_THAT(field("weights y.safetensors --json results.json"), succeeds());
  EXPECT_EQ(results()["weights"].size(), 2);
  ASSERT_THAT(field("weights y.safetensors layers.0.weight -o w.npy"), succeeds());
  ASSERT_THAT(field("weights y.safetensors layers.0.bias -o b.npy"), succeeds());
  const io::NpyArray weights = read("w.npy");
  ASSERT_THAT(weights.shape, ElementsAre(16, 16));
  const Row x = read("x.npy").values;
  float sum = read("b.npy").values[0];
  for (int i = 0; i < 16; ++i) sum += weights.values[i] * (i < 2 ? x[i] : 1);
  EXPECT_NEAR(eval("y.safetensors").values[0], sum, 5e-3);
}

TEST_P(ArraysCommandTest, TheGuidesCommandsWork) {
  sample("", 1000, 3, [](Row& x) { return Row{x[0] * x[1] + x[2]}; });
  io::write_file(shell_ / "config.json", kConfig);
  const std::string guide = io::read_file("docs/arrays.md", 1 << 20);
  std::string script =
      fmt::format("set -e; warpfuse() {{ command warpfuse \"$@\" --device {}; }}", GetParam());
  for (size_t at = 0; (at = guide.find("```sh\n", at)) != std::string::npos;) {
    at += std::string_view("```sh").size();
    script += guide.substr(at, guide.find("```", at) - at);
  }
  ASSERT_THAT(shell_.run(script), FieldsAre(0, HasSubstr("Trained  300 steps"),
                                            ::testing::MatchesRegex("[^\n]*starts afresh[^\n]*\n")));
  EXPECT_LT(rms_difference(read("predicted.npy"), eval("peer.safetensors")), 2e-3);
  EXPECT_EQ(read("predicted.npy").values, eval("ours.safetensors").values);
}

TEST_P(ArraysCommandTest, AFailedFitNamesItsCauseAndKeepsTheOldOutput) {
  sample("3", 10, 3, [](Row&) { return Row{1, 2}; });
  io::write_npy(shell_ / "nan.npy", {{2, 2}, {0, 0, NAN, 0}});
  io::write_npy(shell_ / "none.npy", {{0}, {}});
  io::write_npy(shell_ / "zero.npy", {{10}, Row(10)});
  EXPECT_THAT(failing("fit -i x.npy"), fails(2, "--target"));
  EXPECT_THAT(failing("fit a.png --pdf x.npy"), fails(2, "either"));
  EXPECT_THAT(failing("fit -i x.npy -t y.npy --method fast"), fails(2, "fused", "fast"));
  EXPECT_THAT(failing("fit -i x.npy -t y3.npy"), fails(1, "y3.npy", "2000 rows", "10x2"));
  EXPECT_THAT(failing("fit -i nan.npy -t nan.npy"), fails(1, "nan.npy", "input[1, 0] is nan"));
  EXPECT_THAT(failing("fit -i none.npy -t none.npy"), fails(1, "0x1"));
  EXPECT_THAT(failing("fit -i c.json -t y.npy"), fails(1, "c.json", "not a NumPy"));
  EXPECT_THAT(failing("fit -i x3.npy -t y3.npy --pdf zero.npy"), fails(1, "pdf[0, 0] is 0"));
  EXPECT_THAT(failing("fit -i x3.npy -t y3.npy --pdf x3.npy"), fails(1, "pdf has 3 columns"));
  EXPECT_THAT(fit("--config c --output c"), fails(1, "also an input"));
  ASSERT_THAT(fit("--steps 1"), succeeds());
  EXPECT_THAT(failing("fit -i x3.npy -t y3.npy --resume y.safetensors"), fails(1, "2 inputs", "given 3"));
}

TEST_P(ArraysCommandTest, AFailedReadOfAModelNamesItsCauseAndKeepsTheOldOutput) {
  sample("3", 10, 3, [](Row&) { return Row{1}; });
  ASSERT_THAT(fit("-c c.json --steps 1"), succeeds());
  ASSERT_THAT(field("export y.safetensors -o m.msgpack"), succeeds());
  EXPECT_THAT(failing("eval y.safetensors -i x3.npy", "old.npy"), fails(1, "x3.npy", "10x3", "takes 2"));
  EXPECT_THAT(failing("eval y.safetensors -i x.npy -c c.json", "old.npy"), fails(2, "its own config"));
  EXPECT_THAT(failing("eval m.msgpack -i x.npy", "old.npy"), fails(2, "--config"));
  EXPECT_THAT(failing("eval m.msgpack -i x.npy -c c.json", "old.npy"), fails(2, "--n-outputs"));
  // 16 x 16 weights twice, and tables of 8 + 16 + 64 + 256 entries; 17 outputs take 16 x 16 more.
  EXPECT_THAT(failing("eval m.msgpack -i x.npy -c c.json --n-outputs 17", "old.npy"),
              fails(1, "1200", "1456"));
  EXPECT_THAT(failing("weights y.safetensors layers.9.weight", "old.npy"), fails(1, "layers.9.weight"));
  EXPECT_THAT(failing("weights y.safetensors", "old.npy"), fails(2, "NAME"));
  EXPECT_THAT(failing("export y.safetensors --name 'f();'", "old.cuh"), fails(2, "--name", "f();"));
  EXPECT_THAT(failing("export y.safetensors --params absent/p.bin", "old.cuh"), fails(1, "absent"));
  EXPECT_THAT(failing("export y.safetensors"), fails(2, ".cuh", ".msgpack"));
}

}  // namespace
}  // namespace warpfuse::cli
