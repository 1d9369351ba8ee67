// Optimizers the slow and obvious way: each is an object that counts its own steps and calls what it wraps.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "warpfuse/field/model.h"

namespace warpfuse::field {

struct Float64Optimizer {
  /// For the model's config, starting from `params`.
  static Float64Optimizer of(const Model& model, std::span<const double> params);

  /// `rate` is the core's, before any decay.
  std::function<void(std::span<double> params, std::span<const double> gradient, double rate)> step;
  std::function<std::vector<double>(std::span<const double> params)> inference_params;
};

}  // namespace warpfuse::field
