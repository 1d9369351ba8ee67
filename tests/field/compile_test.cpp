// Compiles the kernels with no GPU, and reads ptxas's reports.
#include <map>

#include "field/bench/benchmarks.h"
#include "field/cuda/pass_plan.h"
#include "runtime/cpu.h"
#include "runtime/cuda/kernel_cache.h"
#include "support/compiler.h"

namespace warpfuse::field {
namespace {

constexpr PassKind kInference;
constexpr PassKind kBackward{.is_training = true, .input_gradient = true};

class CompileTest : public testing::CompilerTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void add(const cuda::Program& program) { programs_.emplace(program.text, program); }

  void add(const NamedModel& model, const PassKind& kind) {
    const ModelLayout layout(model.config, model.n_inputs, model.n_outputs);
    const PassPlan plan(layout, arch_, kind);
    for (const Step& step : plan.fused) add(step.program);
    for (const Step& step : plan.gathered) add(step.program);
    for (const auto& program : CudaEncoder::programs(layout.encoding, Owner::kModel, arch_, plan.encoder))
      add(program);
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

TEST_P(CompileTest, AwkwardModelsCompileWithoutWarnings) {
  using enum Interpolation;
  const GridConfig one_feature{GridType::kTiled, kSmoothstep, 5, 1};
  const GridConfig many_features{GridType::kHash, kNearest, 3, 8};
  const NamedModel models[] = {
      {"", {IdentityConfig{}, {80, 1, Activation::kSigmoid, Activation::kSigmoid}}, 17, 20},
      {"", {OneBlobConfig{2}, {16, 0}}, 3, 1},
      {"", {OneBlobConfig{8}, {48, 1, Activation::kNone}}, 5, 9},
      {"", {one_feature, {16, 1}}, 4, 2},
      {"", {many_features, {32, 1}}, 1, 2},
  };
  for (const NamedModel& model : models) {
    add(model, kInference);
    add(model, kBackward);
    const EncodingLayout alone(model.config.encoding, model.n_inputs);
    for (const auto& program : CudaEncoder::programs(alone, Owner::kCaller, arch_, {true, true, true}))
      add(program);
  }
  for (const auto& [text, cubin] : compile()) {
    EXPECT_EQ(cubin.log.find("warning"), std::string::npos) << text << cubin.log;
  }
}

}  // namespace
}  // namespace warpfuse::field
