#pragma once

#include "warpfuse/field/optimizer_config.h"

namespace warpfuse::field {

/// One parameter under Adam.
struct Float64Adam {
  void step(const AdamConfig& adam, bool in_matrix, double gradient);

  double param;
  double first_moment = 0;
  double second_moment = 0;
  int steps = 0;
};

}  // namespace warpfuse::field
