// Exported headers, compiled by the host's compiler and by NVRTC, against the CPU back end.
#include "warpfuse/field/export.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "base/os.h"
#include "runtime/cpu.h"
#include "runtime/cuda/gpu.h"
#include "support/backends.h"
#include "support/compiler.h"
#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::field {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr int kRows = 64;

struct Case {
  std::string name;
  int n_inputs;
  int n_outputs;
  std::string encoding;
  std::string network;
  bool embed_params = false;
  float max_level = 1;
  Scaling scaling = {};
};

std::string network(int width, int depth, const char* activation, const char* output = "None",
                    bool bias = false) {
  return fmt::format(
      R"({{"n_neurons": {}, "n_hidden_layers": {}, "activation": "{}", "output_activation": "{}", "bias": {}}})",
      width, depth, activation, output, bias);
}

std::string grid(const char* type, const char* interpolation, int n_features, const char* more = "") {
  return fmt::format(
      R"({{"otype": "Grid", "type": "{}", "interpolation": "{}", "n_features_per_level": {}, "n_levels": 4,
                         "base_resolution": 3, "per_level_scale": 1.7, "log2_hashmap_size": 8 {}}})",
      type, interpolation, n_features, more);
}

std::string composite(const char* reduction, const std::string& parts, const char* more = "") {
  return fmt::format(R"({{"otype": "Composite", "reduction": "{}", "nested": [{}] {}}})", reduction, parts,
                     more);
}

std::vector<Case> cases() {
  const char* two = R"(, "n_dims_to_encode": 2)";
  const std::string product =
      composite("Product", grid("Dense", "Linear", 2, two) + R"(, {"otype": "OneBlob", "n_bins": 8})",
                R"(, "n_dims_to_encode": 3)");
  return {
      {"hashed", 3, 3, grid("Hash", "Linear", 2), network(64, 2, "ReLU")},
      {"dense", 2, 1, grid("Dense", "Smoothstep", 8), network(16, 4, "SiLU", "Sigmoid", true), false, 0.5F},
      {"tiled", 1, 2, grid("Tiled", "Linear", 1), network(7, 3, "LeakyReLU", "Exponential", true), true},
      {"nearest", 4, 1,
       composite("Concatenation", grid("Tiled", "Nearest", 4, two) + R"(, {"otype": "Identity"})"),
       network(1, 1, "Tanh")},
      {"seven", 7, 17, grid("Hash", "Linear", 1), network(16, 0, "None", "Squareplus", true)},
      {"blobs", 3, 1, R"({"otype": "OneBlob", "n_bins": 64})", network(130, 2, "Softplus")},
      {"sines", 2, 2, R"({"otype": "Frequency", "n_frequencies": 5})", network(16, 1, "Sine"), true},
      {"harmonics", 3, 1, R"({"otype": "SphericalHarmonics", "degree": 5})", network(16, 1, "Squareplus")},
      {"radiance", 9, 3, R"({"otype": "NRC"})", network(16, 1, "Sigmoid")},
      {"nested", 5, 2, composite("Sum", product + "," + grid("Hash", "Smoothstep", 2)),
       network(16, 1, "Tanh")},
      {"scaled",
       2,
       2,
       R"({"otype": "Identity", "scale": 2, "offset": -1})",
       network(16, 1, "Exponential"),
       true,
       1,
       {{{-40, 100}, {3, 0.5F}}, {{1, 10}, {-2, 0.25F}}}},
  };
}

/// One case, exported, and what its function must compute.
struct Subject {
  explicit Subject(const Case& spec) : name(spec.name) {
    const Stream cpu(Device({.device = "cpu"}));
    Model model(
        cpu.device(),
        parse_config(fmt::format(R"({{"encoding": {}, "network": {}}})", spec.encoding, spec.network)),
        spec.n_inputs, spec.n_outputs);
    // Grids and biases start too near zero to show a mistake.
    std::vector<float> params = model.params(cpu);
    for (const NamedParams& named : model.named_params()) {
      if (!named.name.ends_with("weight"))
        std::ranges::copy(draw(named.rows * named.cols, -1, 1), &params[named.first]);
    }
    model.set_params(cpu, params);
    model.set_max_level(cpu, spec.max_level);
    exported = export_model(cpu, model, {name, spec.embed_params, spec.scaling});
    EXPECT_EQ(exported.embeds_params, spec.embed_params);

    input = draw(kRows * spec.n_inputs, -0.1F, 1.1F);
    direction = draw(kRows * spec.n_inputs, -1, 1);
    evaluate(cpu, model);
    scale(spec.scaling.input, input, direction);
    scale(spec.scaling.output, output, slope);
  }

  /// Defines `void run_NAME(input, direction, params, results)`, where `rows` declares the `row` or rows to
  /// do.
  std::string runner(std::string_view qualifiers, std::string_view rows) const {
    return fmt::format(R"(
      #include "{0}.cuh"
      extern "C" {1} void run_{0}(const float* input, const float* direction, [[maybe_unused]] const float* params, float* results) {{
        using {0}_model::kInputs, {0}_model::kOutputs;
        {2} {{
          float* result = results + row * kOutputs;
          {0}(input + row * kInputs, result{3});
          {0}_derivative(input + row * kInputs, direction + row * kInputs, result + {4}, result + 2 * {4}{3});
        }}
      }})",
                       name, qualifiers, rows, exported.embeds_params ? "" : ", params", output.size());
  }

  /// It refers to this object.
  cuda::Program program() {
    file_name_ = name + ".cuh";
    file_ = {file_name_.c_str(), exported.header.c_str()};
    return {"run_" + name, runner("__global__", "const int row = threadIdx.x;"), {&file_, 1}};
  }

  void expect_matches(std::span<const float> results) const {
    for (const std::vector<float>* expected : {&output, &output, &slope}) {
      double error = 0;
      double norm = 0;
      for (size_t i = 0; i < expected->size(); ++i) {
        error = std::hypot(error, results[i] - (*expected)[i]);
        norm = std::hypot(norm, (*expected)[i]);
      }
      EXPECT_LT(error, 2e-4 * norm) << name << (expected == &slope ? ", derivative" : "");
      results = results.subspan(expected->size());
    }
  }

  std::string name;
  ExportedModel exported;
  std::vector<float> input, direction, output, slope;

 private:
  std::vector<float> draw(int64_t count, float low, float high) {
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution(low, high)(random_);
    return values;
  }

  void evaluate(const Stream& cpu, Model& model) {
    const int n_inputs = model.n_inputs();
    const int n_outputs = model.n_outputs();
    const auto points = row_major(input.data(), kRows, n_inputs);
    output.resize(kRows * n_outputs);
    slope.resize(kRows * n_outputs);
    model.infer(cpu, points, row_major(output.data(), kRows, n_outputs));
    for (int col = 0; col < n_outputs; ++col) {
      std::vector<float> unit(n_outputs);
      std::vector<float> gradient(input.size());
      unit[col] = 1;
      model.backward(cpu, points, {unit.data(), {kRows, n_outputs}, {0, 1}}, {},
                     row_major(gradient.data(), kRows, n_inputs));
      for (size_t i = 0; i < input.size(); ++i)
        slope[i / n_inputs * n_outputs + col] += gradient[i] * direction[i];
    }
  }

  static void scale(const std::vector<ColumnScale>& columns, std::vector<float>& values,
                    std::vector<float>& tangents) {
    for (size_t i = 0; !columns.empty() && i < values.size(); ++i) {
      const auto [offset, factor] = columns[i % columns.size()];
      values[i] = offset + factor * values[i];
      tangents[i] *= factor;
    }
  }

  std::mt19937 random_{1};
  std::string file_name_;
  cuda::SourceFile file_{};
};

std::vector<Subject> subjects() {
  std::vector<Subject> all;
  for (const Case& spec : cases()) all.emplace_back(spec);
  return all;
}

TEST(Export, ModelsShareATranslationUnitOnTheHostAndMatchTheCpu) {
  const testing::TemporaryDirectory folder;
  const std::vector<Subject> all = subjects();
  std::string source = "#include <warpfuse/field/model.h>\n";
  for (const Subject& subject : all) {
    io::write_file(folder / (subject.name + ".cuh"), subject.exported.header);
    source += subject.runner("", fmt::format("for (int row = 0; row < {}; ++row)", kRows));
  }
  io::write_file(folder / "all.cpp", source);
  const std::string command = fmt::format(
      "'{}' -std=c++20 -Wall -Wextra -Werror -fsanitize=alignment,bounds -fsanitize-undefined-trap-on-error "
      "-Iinclude "
      "-shared -fPIC '{}' -o '{}'",
      WARPFUSE_HOST_COMPILER, (folder / "all.cpp").string(), (folder / "all.so").string());
  ASSERT_EQ(std::system(command.c_str()), 0);

  const os::SharedLibrary library(folder / "all.so");
  for (const Subject& subject : all) {
    void (*run)(const float*, const float*, const float*, float*) = nullptr;
    library.resolve(run, ("run_" + subject.name).c_str());
    std::vector<float> results(3 * subject.output.size());
    run(subject.input.data(), subject.direction.data(), subject.exported.params.data(), results.data());
    subject.expect_matches(results);
  }
}

class ExportCompileTest : public testing::CompilerTest {};

class ExportArchTest : public testing::ArchTest {};
WARPFUSE_FOR_EACH_ARCH(ExportArchTest, {"sm_75", "sm_90"});

TEST_P(ExportArchTest, NvrtcCompilesEachWithoutWarnings) {
  std::vector<Subject> all = subjects();
  std::vector<cuda::Program> programs(all.size());
  std::ranges::transform(all, programs.begin(), &Subject::program);
  compile(programs);
}

TEST_F(ExportCompileTest, AUsualModelStaysInRegisters) {
  const Stream cpu(Device({.device = "cpu"}));
  const Model model(cpu.device(), {GridConfig{.log2_hashmap_size = 14}, {64, 3}}, 3, 4);
  const std::string header = export_model(cpu, model).header;
  const cuda::SourceFile file{"field.cuh", header.c_str()};
  const cuda::Program program{"run",
                              R"(#include "field.cuh"
      extern "C" __global__ void run(const float* in, float* out, const float* params) {
        field(in + 3 * threadIdx.x, out + 4 * threadIdx.x, params);
      })",
                              {&file, 1}};
  const cuda::Arch arch = cuda::arch_named("sm_90");
  EXPECT_THAT(compiler().compile(program, {arch, arch.sm}).log, HasSubstr(" 0 bytes stack frame"));
}

class ExportGpuTest : public testing::BackendTest {};
INSTANTIATE_TEST_SUITE_P(On, ExportGpuTest, ::testing::Values("cuda"),
                         [](const auto& backend) { return backend.param; });

TEST_P(ExportGpuTest, MatchesTheCpu) {
  for (Subject& subject : subjects()) {
    const Buffer<float> input(stream(), subject.input);
    const Buffer<float> direction(stream(), subject.direction);
    const Buffer<float> params(stream(), subject.exported.params);
    const Buffer<float> results(device(), 3 * std::ssize(subject.output));
    device()
        .gpu()
        .load(subject.program())
        .launch(stream(), 1, kRows, input.data(), direction.data(), params.data(), results.data());
    subject.expect_matches(results.download(stream()));
  }
}

TEST(Export, ALargeModelKeepsItsParametersOutOfTheHeader) {
  const Stream cpu(Device({.device = "cpu"}));
  Model model(cpu.device(), {GridConfig{.log2_hashmap_size = 15}, {16, 1}}, 3, 1);
  const ExportedModel whole = export_model(cpu, model);
  EXPECT_FALSE(whole.embeds_params);
  EXPECT_LT(whole.header.size(), 50'000);
  model.set_max_level(cpu, 0);
  EXPECT_EQ(export_model(cpu, model).params.size(), 16 * 16 * 16 * 2 + 32 * 16 + 16);
}

TEST(Export, RefusesWhatWouldNotCompile) {
  const Stream cpu(Device({.device = "cpu"}));
  Model model(cpu.device(), {IdentityConfig{}, {16, 1}}, 2, 1);
  for (const char* name : {"", "3d", "_x", "a b", "f(){}", "a\n#error", "größe", "float", "main"}) {
    EXPECT_THAT([&] { export_model(cpu, model, {name}); }, ThrowsMessage<ConfigError>(HasSubstr(name)));
  }
  EXPECT_THROW(export_model(cpu, model, {.scaling = {{{0, 1}}, {}}}), ShapeError);
  EXPECT_THROW(export_model(cpu, model, {.scaling = {{}, {{NAN, 1}}}}), ShapeError);
  model.set_params(cpu, std::vector<float>(model.n_params(), INFINITY));
  EXPECT_THROW(export_model(cpu, model), DivergenceError);
}

}  // namespace
}  // namespace warpfuse::field
