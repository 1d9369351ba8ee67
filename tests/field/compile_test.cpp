// Compiles the kernels with no GPU, and reads ptxas's reports.
#include <map>

#include "field/bench/benchmarks.h"
#include "field/cuda/encoding_plan.h"
#include "field/cuda/fused_plan.h"
#include "field/cuda/model_programs.h"
#include "field/cuda/programs.h"
#include "runtime/cpu.h"
#include "runtime/cuda/kernel_cache.h"
#include "support/compiler.h"

namespace warpfuse::field {
namespace {

constexpr PassKind kInference;
constexpr PassKind kWithInputGradient{.is_training = true, .input_gradient = true};
constexpr PassKind kSecondOrder{.is_training = true, .input_gradient = true, .is_second_order = true};

class CompileTest : public testing::CompilerTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void add(const cuda::Program& program) { programs_.emplace(program.text, program); }

  void add(const std::vector<cuda::Program>& programs) {
    for (const cuda::Program& program : programs) add(program);
  }

  /// By the method that the model would choose. With no outputs, it stands for its encoding.
  void add(const NamedModel& model, const PassKind& kind) {
    const ModelLayout layout =
        model.n_outputs > 0
            ? ModelLayout(model.config, model.n_inputs, model.n_outputs)
            : ModelLayout({model.config.encoding, model.n_inputs}, model.config.precision, false);
    if (model.n_outputs == 0) return add(EncodingPlan(layout, arch_, kind).all_programs());
    add(pass_programs(layout, arch_, kind));
  }

  void expect_no_warnings() const {
    for (const auto& [text, cubin] : compile()) {
      EXPECT_EQ(cubin.log.find("warning"), std::string::npos) << text << cubin.log;
      EXPECT_FALSE(cubin.serializes_wgmma()) << text << cubin.log;
    }
  }

  /// Each program's text and cubin.
  std::vector<std::pair<std::string, cuda::Cubin>> compile() const {
    std::vector<std::pair<std::string, cuda::Cubin>> results;
    for (const auto& [text, program] : programs_) results.push_back({text, {}});
    const cuda::KernelCache cache;
    cpu::parallel_for(cpu::available_threads(), std::ssize(results), [&](int64_t i, int /*worker*/) {
      results[i].second =
          cache.find_or_compile(compiler(), programs_.at(results[i].first), {arch_, arch_.sm});
    });
    return results;
  }

  const cuda::Arch arch_ = cuda::arch_named(GetParam());

 private:
  std::map<std::string, cuda::Program> programs_;
};
INSTANTIATE_TEST_SUITE_P(For, CompileTest, ::testing::ValuesIn(testing::compiled_archs()),
                         [](const auto& arch) { return arch.param; });

TEST_P(CompileTest, StandardModelsNeitherSpillNorSerialize) {
  add(make_program("use_tensor_cores", "ceilings.cu", ""));
  add(make_program("refresh_working_copy", "refresh.cu", ""));
  for (const NamedModel& model : standard_models()) {
    add(model, kInference);
    add(model, {.is_training = true, .loss = model.config.loss});
  }
  for (const auto& [text, cubin] : compile()) {
    EXPECT_FALSE(cubin.spills()) << text << cubin.log;
    EXPECT_FALSE(cubin.serializes_wgmma()) << text << cubin.log;
  }
}

const CompositeConfig kEveryPart{{{FrequencyConfig{3}, 1},
                                  {TriangleWaveConfig{3}, 1},
                                  {SphericalHarmonicsConfig{3}, 3},
                                  {GridConfig{GridType::kTiled, Interpolation::kSmoothstep, 3, 1, 19, 3}, 1},
                                  {OneBlobConfig{2}, 1},
                                  {IdentityConfig{2, -1}, 1}}};
const CompositeConfig kProduct{
    {{GridConfig{GridType::kHash, Interpolation::kNearest, 1, 8}, 2}, {OneBlobConfig{8}, 1}},
    Reduction::kProduct};

TEST_P(CompileTest, BiasesCostNoSpills) {
  add({"", {IdentityConfig{}, {64, 4, Activation::kReLU, Activation::kNone, true}}, 3, 3},
      {.is_training = true, .loss = Loss::kL2});
  for (const auto& [text, cubin] : compile()) EXPECT_FALSE(cubin.spills()) << text << cubin.log;
}

TEST_P(CompileTest, SmallNetworksTrainSoloWithoutSpills) {
  const PassKind training{.is_training = true, .loss = Loss::kL2};
  for (const NetworkConfig network : {NetworkConfig{16, 8}, {32, 2, Activation::kSiLU}, {64, 1}}) {
    const FusedPlan plan({{IdentityConfig{}, network}, 3, 3}, arch_, training);
    EXPECT_TRUE(plan.fused.front().segment.shape.is_solo);
    add(plan.all_programs());
  }
  for (const auto& [text, cubin] : compile()) EXPECT_FALSE(cubin.spills()) << text << cubin.log;
}

TEST_P(CompileTest, AwkwardFusedModelsCompileWithoutWarnings) {
  using enum Activation;
  const NamedModel odd_and_deep{"", {kEveryPart, {100, 4, kSine, kSigmoid, true}}, 8, 20};
  add(odd_and_deep, kInference);
  add(odd_and_deep, kWithInputGradient);
  add({"", {IdentityConfig{}, {64, 2, kSiLU}}, 3, 1},
      {.is_training = true, .input_gradient = true, .skips_params = true});
  add({"", {IdentityConfig{}, {32, 2, kSoftplus, kTanh, true}}, 3, 1}, kSecondOrder);
  add({"", {.encoding = kProduct, .network = {16, 0}, .deterministic = true}, 3, 6},
      {.is_training = true, .loss = Loss::kRelativeL2Luminance, .has_pdf = true});
  add({"",
       {.encoding = GridConfig{.n_levels = 3}, .network = {48, 1, kSoftplus}, .precision = Precision::kBf16},
       2,
       1},
      kWithInputGradient);
  expect_no_warnings();
}

TEST_P(CompileTest, ArraysOf16BitsCompileWithoutWarnings) {
  for (PassKind kind : {kWithInputGradient, kSecondOrder}) {
    kind.halves = {true, true};
    add({"", {IdentityConfig{}, {32, 1}}, 5, 3}, kind);
    add({"", {GridConfig{.n_levels = 3}}, 2, 0}, kind);
  }
  add({"", {IdentityConfig{}, {300, 1}}, 5, 3}, {.halves = {true, true}});
  expect_no_warnings();
}

TEST_P(CompileTest, LayeredModelsCompileWithoutWarnings) {
  using enum Activation;
  add({"", {.encoding = kEveryPart, .network = {32, 1, kSiLU, kTanh}, .precision = Precision::kFp32}, 8, 2},
      kSecondOrder);
  add({"", {kProduct, {300, 1}}, 3, 3}, {.is_training = true, .loss = Loss::kVariance, .has_pdf = true});
  add({"", {IdentityConfig{}, {300, 1, kSine, kNone, true}}, 3, 1}, kWithInputGradient);
  expect_no_warnings();
}

}  // namespace
}  // namespace warpfuse::field
