// A model's kernels, listed without a GPU.
#pragma once

#include <vector>

#include "field/cuda/pass_kind.h"
#include "field/layout.h"
#include "runtime/cuda/arch.h"
#include "runtime/cuda/program.h"

namespace warpfuse::field {

/// Those that one kind of pass through a network loads. Some may repeat.
std::vector<cuda::Program> pass_programs(const ModelLayout& layout, const cuda::Arch& arch,
                                         const PassKind& kind, Method method = Method::kAuto);

struct ProgramScope {
  Method method = Method::kAuto;
  /// Also for a pdf, for Model::backward of both orders, and for PyTorch's 16-bit arrays and deterministic
  /// mode.
  bool all_calls = false;
  /// Also for every setting that the tuner could choose.
  bool tunable = false;
};

/// At least those of Model::infer and Trainer::train_step.
std::vector<cuda::Program> model_programs(const Config& config, int n_inputs, int n_outputs,
                                          const cuda::Arch& arch, const ProgramScope& scope);

}  // namespace warpfuse::field
