#pragma once

#include <span>

#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

/// The sum of one sample's loss terms, whose gradient it adds to `d_prediction`. An empty `pdf` is 1.
double float64_loss(Loss loss, std::span<const double> prediction, std::span<const float> target,
                    std::span<const float> pdf, std::span<double> d_prediction);

}  // namespace warpfuse::field
