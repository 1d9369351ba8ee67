// The kernels that run a network. Needs no GPU.
#pragma once

#include "runtime/cuda/program.h"
#include "spike/engine/cuda/teams.h"

namespace warpfuse::spike {

/// Learning has a kernel of its own, whose few registers let many threads wait for memory at once.
bool is_learning(Step step);

struct GpuPrograms {
  GpuPrograms(const Layout& layout, const TeamPlan& teams);

  std::vector<cuda::Program> all() const { return {cycles, learning_steps, trial_steps}; }

  /// It follows from the layers' parameters, but not from NData.
  cuda::Program cycles;
  /// See TeamTables.
  std::vector<uint32_t> layer_words;
  /// The first is the same for all networks, and the second is one of two.
  cuda::Program trial_steps;
  cuda::Program learning_steps;
};

}  // namespace warpfuse::spike
