#pragma once

#include "go/search/workers.h"

namespace warpfuse::go {

struct Engine::State {
  State(std::span<const Device> devices, const Model& model, const EngineOptions& options);

  Commons commons;
  std::vector<Network> networks;
  int usual_descents;
  Workers workers;

  std::mutex evaluator_mutex;
  /// For Engine::evaluate, made when it is first needed.
  std::optional<Evaluator> evaluator;
};

}  // namespace warpfuse::go
