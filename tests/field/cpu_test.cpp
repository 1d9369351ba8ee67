// What only the CPU back end promises. The other tests judge its default instruction set and thread count.
#include <limits>

#include "arrays.h"
#include "field/cpu/polynomial_math.h"
#include "fixtures.h"
#include "support/simd.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {
namespace {

constexpr int kInputs = 3;
constexpr int kOutputs = 3;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

Model random_model(const Config& config, int threads) {
  std::mt19937 random(1);
  Model model(Device({"cpu", threads}), config, kInputs, kOutputs);
  model.set_params(Stream(model.device()), uniform(random, model.n_params(), -0.3F, 0.3F));
  return model;
}

/// Everything that inference, both backward passes and the loss give for `points`.
std::vector<Floats> answers(Model& model, const Floats& points) {
  const Stream stream(model.device());
  const int64_t rows = std::ssize(points) / kInputs;
  std::mt19937 random(2);
  const GuardedMatrix input(stream, points, kInputs);
  const GuardedMatrix target(stream, uniform(random, kOutputs * rows, 0, 1), kOutputs);
  const GuardedMatrix dd_input(stream, uniform(random, kInputs * rows, 0, 1), kInputs);
  const GuardedMatrix output(stream, rows, kOutputs);
  const GuardedMatrix d_input(stream, rows, kInputs);
  const GuardedMatrix d_params(stream, Floats(model.n_params()));
  model.infer(stream, input.view(), output.view());
  model.backward(stream, input.view(), target.view(), d_params.span(), d_input.view());
  std::vector<Floats> all = {output.download(), d_input.download(), d_params.download()};

  const GuardedMatrix second_params(stream, Floats(model.n_params()));
  model.double_backward(stream, input.view(), target.view(), dd_input.view(), second_params.span(),
                        d_input.view(), output.view());
  all.insert(all.end(), {output.download(), d_input.download(), second_params.download()});

  Trainer trainer(model);
  trainer.accumulate(stream, input.view(), target.view());
  all.push_back(trainer.gradient().download(stream));
  return all;
}

Floats random_points(int64_t rows) {
  std::mt19937 random(3);
  return uniform(random, kInputs * rows, -0.5F, 1.5F);
}

std::vector<Floats> answers(const Config& config, int threads, int64_t rows) {
  Model model = random_model(config, threads);
  return answers(model, random_points(rows));
}

void expect_close(const std::vector<Floats>& actual, const std::vector<Floats>& expected, double limit) {
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_LE(relative_error(actual[i], expected[i]), limit) << i;
}

GridConfig small_grid(int features, Interpolation interpolation = Interpolation::kSmoothstep) {
  return {GridType::kHash, interpolation, 16 / features, features, 8, 4, 1.1F};
}

CompositeConfig on_all_inputs(Reduction reduction, const std::vector<EncodingConfig>& parts) {
  CompositeConfig composite{.reduction = reduction};
  for (const EncodingConfig& part : parts) composite.nested.push_back({part, kInputs, 0});
  return composite;
}

/// Between them they have every encoding, activation and loss.
std::vector<Config> every_component() {
  const std::vector<EncodingConfig> encodings = {
      OneBlobConfig{16},
      FrequencyConfig{3},
      TriangleWaveConfig{5},
      SphericalHarmonicsConfig{4},
      small_grid(1, Interpolation::kLinear),
      small_grid(2, Interpolation::kNearest),
      small_grid(4),
      on_all_inputs(Reduction::kSum, {small_grid(8), small_grid(2)}),
      on_all_inputs(Reduction::kProduct, {small_grid(2), SphericalHarmonicsConfig{4}}),
      on_all_inputs(Reduction::kConcatenation,
                    {IdentityConfig{2, -1}, GridConfig{GridType::kTiled, Interpolation::kLinear, 3}})};
  std::vector<Config> configs;
  configs.reserve(encodings.size());
  for (int i = 0; const EncodingConfig& encoding : encodings) {
    // Sigmoid keeps predictions in every loss's domain.
    configs.push_back({encoding,
                       {7 + 8 * i, 1 + i % 2, static_cast<Activation>(i), Activation::kSigmoid, i % 3 != 0},
                       static_cast<Loss>(i % 9)});
    ++i;
  }
  return configs;
}

TEST(CpuTest, EveryInstructionSetAgrees) {
  for (const Config& config : every_component()) {
    SCOPED_TRACE(to_json(config));
    const auto expected = answers(config, 1, 301);
    testing::for_each_simd_target([&] { expect_close(answers(config, 1, 301), expected, 1e-5); });
  }
}

TEST(CpuTest, LanesThatAnEarlierBatchSpoiledDoNotCount) {
  Floats wild;
  for (int i = 0; i < 100; ++i) wild.insert(wild.end(), {kNaN, kInfinity, -3e38F, -kInfinity, 1e10F, 0.5F});
  for (const Config& config : every_component()) {
    SCOPED_TRACE(to_json(config));
    Model model = random_model(config, 1);
    answers(model, wild);
    expect_close(answers(model, random_points(5)), answers(config, 1, 5), 0);
  }
}

const Config kThreadedConfig{small_grid(4), {16, 2, Activation::kTanh, Activation::kNone, true}, Loss::kL2};

TEST(CpuTest, AnyNumberOfThreadsAgrees) {
  for (const int64_t rows : {100, 70001}) {
    const auto expected = answers(kThreadedConfig, 1, rows);
    for (const int threads : {3, 16}) expect_close(answers(kThreadedConfig, threads, rows), expected, 1e-5);
  }
}

TEST(CpuTest, RunsGiveTheSameBits) {
  const auto first = answers(kThreadedConfig, 4, 70001);
  for (int run = 0; run < 2; ++run) expect_close(answers(kThreadedConfig, 4, 70001), first, 0);
}

TEST(CpuTest, DeterministicModelsGiveTheSameBitsOnAnyNumberOfThreads) {
  Config config = kThreadedConfig;
  config.deterministic = true;
  for (const int64_t rows : {1000, 70001}) {
    const auto expected = answers(config, 1, rows);
    for (const int threads : {3, 16}) expect_close(answers(config, threads, rows), expected, 0);
  }
}

/// Over floats of every exponent from `low` to `high`, relative to the result or to `floor` if that is more.
double worst_error(float (*actual)(float), double (*expected)(double), float low, float high,
                   double floor = 1e-37) {
  double worst = 0;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 8191) {
    const float x = float_from_bits(bits);
    if (!std::isnormal(x) || x < low || x > high) continue;
    const double error = std::abs(actual(x) - expected(x)) / std::max(std::abs(expected(x)), floor);
    if (std::isnan(error)) return kInfinity;
    worst = std::max(worst, error);
  }
  return worst;
}

TEST(PolynomialMathTest, IsGoodToAFewUnitsInTheLastPlace) {
  using Math = PolynomialMath;
  constexpr double kLimit = 3 * std::numeric_limits<float>::epsilon();
  EXPECT_LE(worst_error(Math::exp, std::exp, -86, 88.7F), kLimit);
  EXPECT_LE(worst_error(Math::tanh, std::tanh, -kInfinity, kInfinity), kLimit);
  EXPECT_LE(worst_error(Math::log, std::log, 0, kInfinity), kLimit);
  EXPECT_LE(worst_error(Math::log1p, std::log1p, 0, 1), kLimit);
  EXPECT_LE(worst_error(Math::sin, std::sin, -1e4F, 1e4F), kLimit);
  EXPECT_LE(worst_error(Math::sin, std::sin, -1e9F, 1e9F, 1), kLimit);
  EXPECT_LE(worst_error(Math::cos, std::cos, -1e9F, 1e9F, 1), kLimit);
}

TEST(PolynomialMathTest, KeepsTheMeaningOfExtremes) {
  using Math = PolynomialMath;
  for (const float large : {89.0F, 1e30F, kInfinity}) {
    EXPECT_EQ(Math::exp(large), kInfinity);
    EXPECT_EQ(Math::exp(-large), 0);
    EXPECT_EQ(Math::sigmoid(large), 1);
    EXPECT_EQ(Math::sigmoid(-large), 0);
    EXPECT_EQ(Math::tanh(-large), -1);
    EXPECT_TRUE(std::isnan(Math::log(-large)));
  }
  EXPECT_EQ(Math::log(0), -kInfinity);
  EXPECT_EQ(Math::log(kInfinity), kInfinity);
  EXPECT_LE(std::abs(Math::sin(3e38F)), 1);
  EXPECT_TRUE(std::isnan(Math::sin(kInfinity)));
  for (const auto function : {Math::exp, Math::tanh, Math::log, Math::log1p, Math::sin, Math::cos}) {
    EXPECT_TRUE(std::isnan(function(kNaN)));
  }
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
