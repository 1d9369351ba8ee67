#pragma once

#include "warpfuse/go/engine.h"
#include "warpfuse/go/synthetic.h"

namespace warpfuse::fuzz {

inline go::ModelShape least_go_shape() {
  return {.stem_size = 1,
          .channels = 2,
          .blocks = 1,
          .pooled_channels = 1,
          .swiglu_channels = 2,
          .policy_channels = 1,
          .policy_pooled_channels = 1,
          .value_channels = 1,
          .value_hidden_channels = 1};
}

inline go::Engine& least_go_engine() {
  static const Device device({.device = "cpu", .threads = 1});
  static go::Engine engine(std::span(&device, 1), go::synthetic_model(least_go_shape()),
                           {.max_batch = 8, .cache_entries = 1024});
  return engine;
}

}  // namespace warpfuse::fuzz
