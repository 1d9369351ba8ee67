// Compiles the kernels with no GPU, and reads ptxas's reports.
#include "field/bench/benchmarks.h"
#include "field/cuda/encoding_plan.h"
#include "field/cuda/fused_plan.h"
#include "field/cuda/model_programs.h"
#include "field/cuda/programs.h"
#include "support/compiler.h"

namespace warpfuse::field {
namespace {

constexpr PassKind kInference;
constexpr PassKind kWithInputGradient{.is_training = true, .input_gradient = true};
constexpr PassKind kSecondOrder{.is_training = true, .input_gradient = true, .is_second_order = true};

class CompileTest : public testing::ArchTest {
 protected:
  void add(const cuda::Program& program) { programs_.push_back(program); }

  void add(const std::vector<cuda::Program>& programs) {
    for (const cuda::Program& program : programs) add(program);
  }

  /// By the method that the model would choose. With no outputs, it stands for its encoding.
  void add(const NamedModel& model, const PassKind& kind) {
    const ModelLayout layout =
        model.n_outputs > 0
            ? ModelLayout(model.config, model.n_inputs, model.n_outputs)
            : ModelLayout({model.config.encoding, model.n_inputs}, model.config.precision, false);
    if (model.n_outputs == 0) return add(EncodingPlan(layout, arch(), kind).all_programs());
    add(pass_programs(layout, arch(), kind));
  }

  std::vector<cuda::Program> programs_;
};
WARPFUSE_FOR_EACH_ARCH(CompileTest);

TEST_P(CompileTest, StandardModelsNeitherSpillNorSerialize) {
  add(make_program("use_tensor_cores", "ceilings.cu", ""));
  add(make_program("refresh_working_copy", "refresh.cu", ""));
  for (const NamedModel& model : standard_models()) {
    add(model, kInference);
    add(model, {.is_training = true, .loss = model.config.loss});
  }
  expect_no_spills(programs_);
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
  expect_no_spills(programs_);
}

TEST_P(CompileTest, SmallNetworksTrainSoloWithoutSpills) {
  const PassKind training{.is_training = true, .loss = Loss::kL2};
  for (const NetworkConfig network : {NetworkConfig{16, 8}, {32, 2, Activation::kSiLU}, {64, 1}}) {
    const FusedPlan plan({{IdentityConfig{}, network}, 3, 3}, arch(), training);
    EXPECT_TRUE(plan.fused.front().segment.shape.is_solo);
    add(plan.all_programs());
  }
  expect_no_spills(programs_);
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
  compile(programs_);
}

TEST_P(CompileTest, ArraysOf16BitsCompileWithoutWarnings) {
  for (PassKind kind : {kWithInputGradient, kSecondOrder}) {
    kind.halves = {true, true};
    add({"", {IdentityConfig{}, {32, 1}}, 5, 3}, kind);
    add({"", {GridConfig{.n_levels = 3}}, 2, 0}, kind);
  }
  add({"", {IdentityConfig{}, {300, 1}}, 5, 3}, {.halves = {true, true}});
  compile(programs_);
}

TEST_P(CompileTest, LayeredModelsCompileWithoutWarnings) {
  using enum Activation;
  add({"", {.encoding = kEveryPart, .network = {32, 1, kSiLU, kTanh}, .precision = Precision::kFp32}, 8, 2},
      kSecondOrder);
  add({"", {kProduct, {300, 1}}, 3, 3}, {.is_training = true, .loss = Loss::kVariance, .has_pdf = true});
  add({"", {IdentityConfig{}, {300, 1, kSine, kNone, true}}, 3, 1}, kWithInputGradient);
  compile(programs_);
}

}  // namespace
}  // namespace warpfuse::field
