// Models with random weights, for benchmarks and tests. They cannot play, but their activations stay near 1
// at any depth, and their outputs depend on the position.
#pragma once

#include <string_view>

#include "warpfuse/go/model.h"

namespace warpfuse::go {

enum class Tip { kBatchNorm, kPointRms, kBoardRms };

/// A unit is a ConvolutionBlock or, with `attention`, an AttentionBlock and a SwiGluBlock.
struct ModelShape {
  std::string name = "synthetic";
  int version = kMaxModelVersion;
  Activation activation = Activation::kReLU;
  int stem_size = 3;
  int channels = 32;
  /// Each is a unit, or a NestedBlock of units if there are `inner_channels`.
  int blocks = 2;
  int inner_channels = 0;
  int inner_units = 2;
  /// The blocks, counted from 1, whose first unit pools `pooled_channels` of its channels.
  std::vector<int> pooling_blocks;
  int pooled_channels = 8;
  std::optional<AttentionShape> attention;
  int swiglu_channels = 64;
  Tip tip = Tip::kBatchNorm;
  int policy_channels = 8;
  int policy_pooled_channels = 8;
  int value_channels = 8;
  int value_hidden_channels = 16;
};

/// "b6c96", "b20c256", "b18c384nbt" and "b11c768".
std::vector<std::string> synthetic_names();

/// Throws ConfigError for any other name.
ModelShape synthetic_shape(std::string_view name);

/// Throws Error if no file could hold such a model.
Model synthetic_model(const ModelShape& shape, uint64_t seed = 1);

inline Model synthetic_model(std::string_view name, uint64_t seed = 1) {
  return synthetic_model(synthetic_shape(name), seed);
}

}  // namespace warpfuse::go
