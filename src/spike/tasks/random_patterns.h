#pragma once

#include "base/config_reader.h"
#include "warpfuse/spike/task.h"

namespace warpfuse::spike {

struct PatternRecipe {
  explicit PatternRecipe(ConfigReader& environment);

  int rows = 25;
  /// Of a layer's units, how many are on.
  float input_share = 0.24F;
  float output_share = 0.24F;
  /// Input layers of one size all see the same pattern.
  bool has_same_inputs = false;
};

/// Zeros and ones for every layer that takes input. Where the layer has room for that, any two of its
/// patterns differ in half of their ones.
PatternTable random_patterns(const Model& model, const PatternRecipe& recipe, uint64_t seed);

}  // namespace warpfuse::spike
