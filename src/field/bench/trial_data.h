// Parameters and inputs on which a back end can fairly be held against float64.
#pragma once

#include "field/bench/float64_model.h"

namespace warpfuse::field {

using Floats = std::vector<float>;

Floats uniform(std::mt19937& random, int64_t count, float low, float high);

/// The largest relative error in a stored number. That of fp32 is mostly made by a layer's sums.
double rounding_of(Precision precision);

/// Exact in `precision`. They keep each layer's values near 1, as in a trained model, for inputs that go up
/// to `overshoot` outside [0, 1].
Floats lively_params(const Float64Model& model, Precision precision, std::mt19937& random,
                     float overshoot = 0);

struct SmoothInputs {
  Floats values;
  /// How near any ReLU comes to its kink, in roundings. Below 2, a back end may well put it on the other
  /// side.
  double margin;
};

/// Of many random points, the `count` that stay furthest from kinks and from the far ends of curves.
SmoothInputs smooth_inputs(const Float64Model& model, const Floats& params, Precision precision,
                           std::mt19937& random, size_t count, float overshoot = 0);

}  // namespace warpfuse::field
