// A weights file as it is, one layer at a time, before anything is compared with a model.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "warpfuse/spike/weights.h"

namespace warpfuse::spike {

struct SavedPath {
  std::string sender;
  /// Without linear weights, and in older files without slow ones.
  PathWeights weights = {.first_synapses = {0}};
};

struct SavedLayer {
  std::string name;
  std::map<std::string, float, std::less<>> values;
  std::map<std::string, std::vector<float>, std::less<>> unit_values;
  std::vector<SavedPath> paths;
};

/// Throws FileError if the file is damaged, or its text is longer than `max_bytes`.
void read_saved_layers(const std::filesystem::path& path, int64_t max_bytes,
                       const std::function<void(SavedLayer&)>& take);

}  // namespace warpfuse::spike
