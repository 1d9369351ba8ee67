// The models and optimizers that these tests share. Each new model costs a GPU seconds of compiling.
#pragma once

#include <map>
#include <string>

#include "field/arrays.h"
#include "field/fixtures.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {

inline const GridConfig kLittleGrid{
    .n_levels = 4, .log2_hashmap_size = 8, .base_resolution = 4, .per_level_scale = 1.9F};

/// For two inputs and three outputs, when its matrices have 768 parameters and its grid 1136.
inline Config plain_model(const OptimizerConfig& optimizer) {
  return {.encoding = kLittleGrid,
          .network = {16, 2},
          .loss = Loss::kL2,
          .optimizer = optimizer,
          .deterministic = true};
}

/// Its network has 303 parameters, so that no grid starts on a multiple of 4. One level is summed in pieces.
inline Config awkward_model(const OptimizerConfig& optimizer) {
  const GridConfig large{.n_levels = 1, .n_features_per_level = 1, .base_resolution = 100};
  return {.encoding = CompositeConfig{{{kLittleGrid, 2, 0}, {large, 2, 0}, {FrequencyConfig{1}, 2, 0}}},
          .network = {.n_neurons = 7, .n_hidden_layers = 2, .bias = true},
          .loss = Loss::kL2,
          .optimizer = optimizer,
          .deterministic = true};
}

inline std::map<std::string, OptimizerConfig> example_optimizers() {
  const AdamConfig adam{.learning_rate = 0.01F, .epsilon = 1e-3F};
  const SgdConfig sgd{0.1F, 0.05F};
  const NovogradConfig novograd{0.05F, 0.8F, 0.7F, 1e-3F, 0.2F, 0.01F};
  const ExponentialDecayConfig decay{
      .decay_base = 0.5F, .decay_interval = 2, .decay_start = 1, .decay_end = 6};
  const AdamConfig every_option{.learning_rate = 0.02F,
                                .beta1 = 0.7F,
                                .beta2 = 0.9F,
                                .epsilon = 1e-3F,
                                .l2_reg = 0.1F,
                                .non_matrix_l2_reg = 0.05F,
                                .non_matrix_learning_rate_factor = 3,
                                .relative_decay = 0.2F,
                                .absolute_decay = 0.03F,
                                .clipping_magnitude = 0.8F,
                                .gradient_clipping_magnitude = 0.07F};
  const AdamConfig no_memory{.learning_rate = 0.01F,
                             .beta1 = 0,
                             .beta2 = 0,
                             .epsilon = 1e-3F,
                             .non_matrix_l2_reg = 0.1F,
                             .skip_zero_grad_non_matrix_params = false};
  const CompositeOptimizerConfig inner{{{{sgd, {LookaheadConfig{0.3F, 2}}}, 101}, {{novograd}}}, 2};
  return {
      {"adam", {AdamConfig{}}},
      {"adam_options", {every_option}},
      {"adam_no_memory", {no_memory}},
      {"adam_network_only", {AdamConfig{.optimize_non_matrix_params = false}}},
      {"adam_grid_only", {AdamConfig{.optimize_matrix_params = false}}},
      {"adabound", {AdamConfig{.learning_rate = 0.004F, .beta2 = 0.5F, .adabound = true}}},
      {"sgd", {sgd}},
      {"novograd", {novograd}},
      {"novograd_as_published", {NovogradConfig{.learning_rate = 0.05F, .cumulative_norms = false}}},
      {"decay", {adam, {decay}}},
      {"ema", {adam, {EmaConfig{0.8F}, decay}}},
      {"average", {sgd, {AverageConfig{3}}}},
      {"batched", {novograd, {BatchedConfig{3}}}},
      {"lookahead", {adam, {LookaheadConfig{0.4F, 3}}}},
      {"deepest",
       {adam,
        {EmaConfig{0.6F}, decay, BatchedConfig{2}, LookaheadConfig{0.5F, 2}, decay, BatchedConfig{2},
         EmaConfig{0}}}},
      {"composite",
       {CompositeOptimizerConfig{{{{adam, {EmaConfig{0.7F}}}, 130}, {{sgd}, 0}, {{inner}}, {{adam}, 501}}},
        {decay}}},
      {"composite_with_rest",
       {CompositeOptimizerConfig{{{{sgd, {AverageConfig{2}}}, 203}, {{adam, {BatchedConfig{2}}}, 900}}},
        {EmaConfig{0.5F}, LookaheadConfig{0.5F, 4}}}},
      {"ema_of_composite",
       {CompositeOptimizerConfig{{{{sgd, {AverageConfig{2}}}, 203}, {{adam}, 900}}}, {EmaConfig{0.5F}}}},
  };
}

/// A model with two inputs and three outputs, its trainer, and a batch to learn from.
struct Student {
  Student(const Stream& queue, const Config& config) : Student(queue, Model(queue.device(), config, 2, 3)) {}
  Student(const Stream& queue, Model made) : stream(queue), model(std::move(made)) {}

  void accumulate() { trainer.accumulate(stream, input.view(), target.view()); }
  void train(int steps) {
    for (int step = 0; step < steps; ++step) trainer.train_step(stream, input.view(), target.view());
  }
  Floats evaluated(decltype(&Model::infer) how = &Model::infer) {
    const GuardedMatrix output(stream, kRows, 3);
    (model.*how)(stream, input.view(), output.view());
    return output.download();
  }

  static constexpr int64_t kRows = 100;

  Stream stream;
  Model model;
  Trainer trainer{model};
  std::mt19937 random{1};
  GuardedMatrix input{stream, uniform(random, 2 * kRows, 0, 1), 2};
  GuardedMatrix target{stream, uniform(random, 3 * kRows, 0, 1), 3};
};

/// One test for each back end and each of example_optimizers().
class ExampleTest : public NamedTest {
 protected:
  OptimizerConfig optimizer_ = example_optimizers().at(name());
};

#define WARPFUSE_FOR_EVERY_OPTIMIZER(Suite) WARPFUSE_FOR_EVERY_NAME(Suite, names_in(example_optimizers()))

}  // namespace warpfuse::field
