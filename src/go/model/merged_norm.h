#pragma once

#include <cmath>

#include "warpfuse/go/model.h"

namespace warpfuse::go {

/// A BatchNorm before its activation, as scale * x + shift.
struct MergedNorm {
  explicit MergedNorm(const BatchNorm& norm) {
    for (size_t c = 0; c < norm.mean.size(); ++c) {
      scale.push_back(norm.scale[c] / std::sqrt(norm.variance[c] + norm.epsilon));
      shift.push_back(norm.bias[c] - scale[c] * norm.mean[c]);
    }
  }

  std::vector<float> scale;
  std::vector<float> shift;
};

}  // namespace warpfuse::go
