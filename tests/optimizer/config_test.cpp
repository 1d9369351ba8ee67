// Reading an optimizer's config, and the limits on it.
#include "examples.h"

namespace warpfuse::field {
namespace {

using ::testing::AllOf, ::testing::ElementsAre, ::testing::HasSubstr;

void fail(const std::string& warning) { ADD_FAILURE() << warning; }

OptimizerConfig parse(const std::string& keys, const WarningHandler& warn = fail) {
  return parse_config(R"({"optimizer": {)" + keys + "}}", "my.json", warn).optimizer;
}

std::string repeated(const std::string& text, int times) {
  return times == 0 ? "" : text + repeated(text, times - 1);
}

std::string nested_emas(int depth) {
  return repeated(R"("otype": "EMA", "nested": {)", depth) + repeated("}", depth);
}

TEST(OptimizerConfigTest, DefaultsAreThePeers) {
  const AdamConfig adam{1e-3F, 0.9F, 0.999F, 1e-8F, 1e-8F, 0, 1, 0, 0, 0, 0, true, true, true, false};
  const std::pair<std::string, OptimizerConfig> cases[] = {
      {"Adam", {adam}},
      {"sgd", {SgdConfig{1e-3F, 1e-8F}}},
      {"Novograd", {NovogradConfig{1e-3F, 0.9F, 0.999F, 1e-8F, 0, 0, true}}},
      {"Ema", {adam, {EmaConfig{0.99F}}}},
      {"Average", {adam, {AverageConfig{128}}}},
      {"Batched", {adam, {BatchedConfig{16}}}},
      {"Lookahead", {adam, {LookaheadConfig{0.5F, 16}}}},
      {"ExponentialDecay", {adam, {ExponentialDecayConfig{0.1F, 10000, 10000, 10000000}}}}};
  for (const auto& [otype, config] : cases) EXPECT_EQ(parse(R"("otype": ")" + otype + '"'), config) << otype;
}

TEST(OptimizerConfigTest, ReadsATree) {
  const OptimizerConfig config = parse(R"(
      "otype": "EMA", "decay": 0.95, "full_precision": false, "nested": {
        "otype": "ExponentialDecay", "decay_start": 2e4, "decay_interval": 7, "decay_end": 9, "decay_base": 0.33,
        "nested": {"otype": "Composite", "nested": [
          {"otype": "Batched", "batch_size_multiplier": 4, "n_params_to_optimize": 10, "nested": {"otype": "SGD"}},
          {"gradient_clipping_magnitude": 2, "optimize_matrix_params": false, "adabound": true}]}})");
  const AdamConfig adam{.gradient_clipping_magnitude = 2, .optimize_matrix_params = false, .adabound = true};
  const CompositeOptimizerConfig composite{{{{SgdConfig{}, {BatchedConfig{4}}}, 10}, {{adam}}}};
  EXPECT_EQ(config,
            (OptimizerConfig{composite, {EmaConfig{0.95F}, ExponentialDecayConfig{0.33F, 7, 20000, 9}}}));
  EXPECT_EQ(parse(nested_emas(7)).wrappers.size(), 7);
}

TEST(OptimizerConfigTest, JsonReadsBackTheSame) {
  for (const auto& [name, optimizer] : example_optimizers())
    EXPECT_EQ(parse_config(to_json({.optimizer = optimizer}), name, fail).optimizer, optimizer) << name;
}

TEST(OptimizerConfigTest, WarnsOfKeysInTheWrongPlace) {
  std::vector<std::string> warnings;
  parse(R"("otype": "EMA", "learning_rate": 1, "nested": {"beta": 0})",
        [&](const std::string& warning) { warnings.push_back(warning); });
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("optimizer.nested.beta "), HasSubstr("beta1")),
                                    HasSubstr("optimizer.learning_rate is unknown")));
}

TEST(OptimizerConfigTest, ErrorsNameTheKeyAndTheValue) {
  const std::string composite = R"("otype": "Composite", "nested": )";
  const std::string batched = R"("otype": "Batched", "batch_size_multiplier": 65536)";
  const std::pair<std::string, std::string> cases[] = {
      {R"("otype": "Shampoo")", R"("Shampoo", which is not supported; use one of Adam, SGD)"},
      {R"("otype": "EMA", "nested": {"otype": "Adan"})",
       R"(optimizer.nested.otype is "Adan", which is unknown)"},
      {R"("adabound": 0)", "must be true or false"},
      {R"("learning_rate": 1e50)", "learning_rate is 1e+50"},
      {R"("learning_rate": null)", "learning_rate is null"},
      {R"("gradient_clipping_magnitude": -1)", "gradient_clipping_magnitude is -1"},
      {R"("epsilon": 0)", "epsilon is 0"},
      {R"("otype": "SGD", "l2_reg": -1)", "l2_reg is -1"},
      {R"("otype": "EMA", "decay": 1)", "optimizer.decay is 1"},
      {R"("otype": "EMA", "nested": {"otype": "Novograd", "beta2": 1})", "optimizer.nested.beta2 is 1"},
      {R"("otype": "EMA", "nested": [{}])", "must be an object"},
      {R"("otype": "Average", "n_samples": 0)", "n_samples is 0"},
      {R"("otype": "Batched", "batch_size_multiplier": 0)", "batch_size_multiplier is 0"},
      {batched + R"(, "nested": {)" + batched + "}", "nested.batch_size_multiplier is 65536"},
      {R"("otype": "Lookahead", "n_steps": 0)", "n_steps is 0"},
      {R"("otype": "Lookahead", "alpha": 2)", "alpha is 2"},
      {R"("otype": "ExponentialDecay", "decay_interval": 0)", "decay_interval is 0"},
      {composite + "[]", "nested is missing or empty"},
      {composite + "[{}, {}]", "optimizer.nested[1].n_params_to_optimize is missing"},
      {composite + R"([{"n_params_to_optimize": -1}])", "n_params_to_optimize is -1"},
      {composite + "[" + repeated(R"({"n_params_to_optimize": 1}, )", 64) + "{}]", "optimizers is 65"},
      {composite + "[{" + nested_emas(7) + "}]", "nested is 9, but must be from 1 to 8"},
  };
  for (const auto& bad : cases)
    EXPECT_THAT([&] { parse(bad.first); }, throws<ConfigError>("my.json: ", bad.second));
  EXPECT_THAT([] { Model(Device({"cpu"}), plain_model({AdamConfig{.learning_rate = NAN}}), 2, 3); },
              throws<ConfigError>("learning_rate is nan"));
}

}  // namespace
}  // namespace warpfuse::field
