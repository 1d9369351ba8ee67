// The MODEL that a command reads: a file of ours, or a tiny-cuda-nn snapshot and what that leaves out.
#pragma once

#include "cli/command.h"
#include "warpfuse/field/model_file.h"

namespace warpfuse::cli {

struct ModelSource {
  /// MODEL, the command's `own` options, and then those for snapshots.
  std::vector<Option> options(std::vector<Option> own);

  /// A snapshot is known by its having a config. `for_training` also reads its optimizer's state.
  field::SavedModel load(const Stream& stream, bool for_training = false) const;

  std::filesystem::path path;
  std::filesystem::path config;
  std::optional<int64_t> n_inputs;
  std::optional<int64_t> n_outputs;
};

}  // namespace warpfuse::cli
