// Unfolds a config's tree of optimizers into a list of passes, and allocates their state.
#pragma once

#include <map>
#include <string>

#include "field/optimizer_backend.h"

namespace warpfuse::field::optim {

/// Whether it gives inference parameters of its own.
bool averages(const OptimizerConfig& config);

/// For a decay that takes a step every `period` updates.
Decay decay_of(const ExponentialDecayConfig& config, uint32_t period);

/// A model's arrays on its device. `inference_params` is null unless the optimizer averages.
struct OptimizedArrays {
  float* params;
  float* inference_params;
  float* gradient;

  bool operator==(const OptimizedArrays&) const = default;
};

struct OptimizerPlan {
  /// Throws ConfigError if a composite's parts do not fit the model.
  OptimizerPlan(const Stream& stream, const Model& model, int64_t n_matrix_params,
                const OptimizedArrays& arrays);

  std::vector<OptimizerPass> passes;
  // The state, under the names that it has in files: the optimizer's path in the JSON config, and then
  // tiny-cuda-nn's name for the array.
  std::map<std::string, Buffer<float>> floats;
  std::map<std::string, Buffer<uint32_t>> counts;
  std::vector<RawBuffer> scratch;
};

}  // namespace warpfuse::field::optim
