// What only the CPU back end promises. The other tests judge its default instruction set and thread count.
#include "arrays.h"
#include "fixtures.h"
#include "support/simd.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {
namespace {

/// Outputs, input gradients, parameter gradients, and the parameters after a step.
std::vector<Floats> answers(const Config& config, int threads, int64_t rows) {
  const Stream stream(Device({"cpu", threads}));
  std::mt19937 random(1);
  Model model(stream.device(), config, 2, 3);
  model.set_params(stream, uniform(random, model.n_params(), -0.3F, 0.3F));
  const GuardedMatrix input(stream, uniform(random, 2 * rows, -0.5F, 1.5F), 2);
  const GuardedMatrix target(stream, uniform(random, 3 * rows, 0, 1), 3);
  const GuardedMatrix output(stream, rows, 3);
  const GuardedMatrix d_input(stream, rows, 2);
  const GuardedMatrix d_params(stream, Floats(model.n_params()));
  model.infer(stream, input.view(), output.view());
  model.backward(stream, input.view(), target.view(), d_params.span(), d_input.view());
  Trainer(model).train_step(stream, input.view(), target.view());
  return {output.download(), d_input.download(), d_params.download(), model.params(stream)};
}

void expect_close(const std::vector<Floats>& actual, const std::vector<Floats>& expected, double limit) {
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_LE(relative_error(actual[i], expected[i]), limit) << i;
}

TEST(CpuTest, EveryInstructionSetAgrees) {
  std::vector<Config> configs = {{OneBlobConfig{16}, {80, 2}}};
  for (const int features : {1, 2, 4, 8}) {
    const auto interpolation = static_cast<Interpolation>(features % 3);
    configs.push_back({GridConfig{GridType::kHash, interpolation, 5, features, 8, 4, 1.7F}, {48, 1}});
  }
  configs.push_back({GridConfig{GridType::kTiled, Interpolation::kNearest, 3}, {16, 1}});
  for (const Config& config : configs) {
    const auto expected = answers(config, 1, 301);
    testing::for_each_simd_target([&] { expect_close(answers(config, 1, 301), expected, 1e-5); });
  }
}

TEST(CpuTest, AnyNumberOfThreadsAgrees) {
  for (const int64_t rows : {100, 70001}) {
    const auto expected = answers(kSmallGridConfig, 1, rows);
    for (const int threads : {3, 16}) expect_close(answers(kSmallGridConfig, threads, rows), expected, 1e-5);
  }
}

TEST(CpuTest, RunsGiveTheSameBits) {
  const auto first = answers(kHashConfig, 4, 70001);
  for (int run = 0; run < 3; ++run) expect_close(answers(kHashConfig, 4, 70001), first, 0);
}

#ifdef __SSE__
TEST(CpuTest, FlushesDenormalsInsideACallOnly) {
  const Stream stream(Device({"cpu", 1}));
  Model model(stream.device(), {IdentityConfig{}, {16, 1}}, 1, 1);
  model.set_params(stream, Floats(model.n_params(), 1e-21F));
  volatile float tiny = 1e-21F;
  const float input = 1;
  float output = 1;
  model.infer(stream, row_major(&input, 1, 1), row_major(&output, 1, 1));
  EXPECT_EQ(output, 0);
  EXPECT_GT(tiny * tiny, 0);
}
#endif

}  // namespace
}  // namespace warpfuse::field
