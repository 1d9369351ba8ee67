#pragma once

#include "warpfuse/spike/model.h"

namespace warpfuse::fuzz {

inline const spike::Model& least_spike_model() {
  static const spike::Model model = spike::parse_model(R"({
    "context": {"MinusCycles": 10, "PlusCycles": 10, "SlowInterval": 1}, "environment": {"Trials": 2, "Patterns": 2},
    "layers": [{"name": "In", "type": "Input", "shape": [1, 2]},
               {"name": "Out", "type": "Target", "shape": [1, 2, 2, 1]}],
    "paths": [{"send": "In", "recv": "Out", "pattern": "UniformRand"},
              {"send": "Out", "recv": "Out", "pattern": "OneToOne"}],
    "styles": [{"select": "Layer", "params": {"Learn.Timing.SynCaCycles": 20}}]})",
                                                       "least");
  return model;
}

}  // namespace warpfuse::fuzz
