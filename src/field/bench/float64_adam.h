#pragma once

#include "warpfuse/field/optimizer_config.h"

namespace warpfuse::field {

/// One parameter under Adam.
struct Float64Adam {
  /// Only AdaBound needs `optimizer_step`, which counts from 1 and includes steps that the parameter sat out.
  void step(const AdamConfig& adam, bool in_matrix, double gradient, int optimizer_step = 0);

  double param;
  double first_moment = 0;
  double second_moment = 0;
  int steps = 0;
};

}  // namespace warpfuse::field
