// The answers recorded from tiny-cuda-nn: a folder for each case.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "warpfuse/field/config.h"

namespace warpfuse::field {

/// A file in the folder of recorded answers. Requires testing::reference_directory().
std::filesystem::path recorded(const std::string& name);

/// The names of the cases of one kind, or of all; none if there are no recorded answers.
std::vector<std::string> peer_cases(const std::string& kind = "");

struct PeerCase {
  explicit PeerCase(const std::string& name);

  bool has(const std::string& array) const;
  /// Empty if the case has no such array.
  std::vector<float> stored(const std::string& array) const;
  std::vector<float> params() const;
  /// The relative error that the recordings' README allows.
  double limit() const;

  std::string name;
  Config config;
  int n_inputs;
  int n_outputs;
  int64_t n_params;
  bool is_fp16;
};

}  // namespace warpfuse::field
