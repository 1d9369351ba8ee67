// What the targets for a field's configs, models and snapshots share.
#pragma once

#include <algorithm>
#include <vector>

#include "warpfuse/field/trainer.h"

namespace warpfuse::fuzz {

inline constexpr int kFieldInputs = 3;
inline constexpr int kFieldOutputs = 3;

inline const Stream& field_stream() {
  static const Stream stream(Device({.device = "cpu", .threads = 1}));
  return stream;
}

/// Between them they have every encoding and every optimizer, in under 200 parameters each.
inline std::vector<field::Config> tiny_field_configs() {
  const field::GridConfig hashed{.n_levels = 2, .log2_hashmap_size = 3, .base_resolution = 2};
  const field::GridConfig tiled{.type = field::GridType::kTiled, .n_levels = 1, .base_resolution = 2};
  const field::CompositeConfig product{{{field::FrequencyConfig{1}, 1}, {field::TriangleWaveConfig{2}, 1}},
                                       field::Reduction::kProduct};
  const field::CompositeConfig mixed{
      {{product, 2, 0}, {field::OneBlobConfig{2}, 1, 2}, {field::EmptyConfig{}, 1, 0}, {tiled, 1, 1}}};
  const field::CompositeOptimizerConfig parts{{{{field::SgdConfig{}, {field::LookaheadConfig{0.5F, 2}}}, 5},
                                               {{field::NovogradConfig{}, {field::AverageConfig{2}}}}}};
  const field::NetworkConfig network{.n_neurons = 1, .n_hidden_layers = 1};
  return {{.encoding = hashed, .network = network},
          {.encoding = mixed, .network = network, .optimizer = {parts}, .precision = field::Precision::kFp32},
          {.encoding = field::SphericalHarmonicsConfig{2},
           .network = network,
           .optimizer = {field::SgdConfig{},
                         {field::EmaConfig{}, field::ExponentialDecayConfig{0.5F, 1, 1},
                          field::BatchedConfig{2}}}},
          {.encoding = field::IdentityConfig{}, .network = network, .optimizer = {field::NovogradConfig{}}}};
}

/// Whether training fits a fuzzer's time and memory. A valid config may ask for far more.
inline bool is_cheap_to_train(const field::OptimizerConfig& optimizer) {
  const auto keeps_many_copies = [](const field::OptimizerWrapper& wrapper) {
    const auto* average = std::get_if<field::AverageConfig>(&wrapper);
    return average != nullptr && average->n_samples > 128;
  };
  const auto is_cheap = [](const field::NestedOptimizer& part) { return is_cheap_to_train(part.optimizer); };
  const auto* composite = std::get_if<field::CompositeOptimizerConfig>(&optimizer.core);
  return std::ranges::none_of(optimizer.wrappers, keeps_many_copies) &&
         (composite == nullptr || std::ranges::all_of(composite->nested, is_cheap));
}

/// Infers one sample, and trains on it.
inline void take_field_step(field::Trainer& trainer) {
  field::Model& model = trainer.model();
  const std::vector<float> input(model.n_inputs(), 0.7F), target(model.n_outputs(), 0.5F);
  std::vector<float> output(model.n_outputs());
  model.infer(field_stream(), row_major(input.data(), 1, model.n_inputs()),
              row_major(output.data(), 1, model.n_outputs()));
  trainer.train_step(field_stream(), row_major(input.data(), 1, model.n_inputs()),
                     row_major(target.data(), 1, model.n_outputs()));
}

}  // namespace warpfuse::fuzz
