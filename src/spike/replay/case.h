// A recorded run of a network: all that was drawn at random, and every input. docs/spike-replay.md gives the
// format.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "spike/tasks/rubicon.h"
#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

/// Of a case or a file of spikes, once unzipped.
inline constexpr int64_t kMaxCaseBytes = int64_t{256} << 20;

struct Stimulus {
  int layer = 0;
  std::vector<float> values;
};

/// What one datum meets in one trial.
struct RecordedInput {
  std::vector<Stimulus> at_start;
  std::vector<Stimulus> between_phases;
  /// Also between the phases.
  int unclamped_layer = kNoLayer;

  float effort = 0;
  std::optional<Outcome> outcome;
  /// With drives, the agent works out its own dopamine.
  std::vector<float> drives;
  float distance = 0;
  /// Without, it is told these.
  float ach = 0;
  std::optional<float> reward;
};

/// Variables to be noted after each cycle of one trial, for datum 0.
struct TraceRequest {
  enum class Subject { kUnit, kPool, kModulators };

  int trial = 0;
  int layer = 0;
  /// The unit, or the pool, where 0 is the layer as a whole.
  int index = 0;
  Subject subject = Subject::kUnit;
  std::vector<std::string> variables;
};

struct Case {
  Model model;
  Weights weights;
  bool learns = false;
  /// Its inputs also drive Rubicon, and its results are summaries of layers and pathways.
  bool has_goals = false;
  /// [trial][datum].
  std::vector<std::vector<RecordedInput>> inputs;
  std::vector<TraceRequest> probes;
};

/// [datum][layer][unit]: the cycles in which it spiked.
using SpikeCycles = std::vector<std::vector<std::vector<std::vector<int>>>>;

/// Of a file that may be gzipped. Throws FileError.
std::string read_unzipped(const std::filesystem::path& path);

/// Both read JSON, gzipped or not, and throw FileError, or ConfigError with the path of the offending value.
Case read_case(const std::filesystem::path& path, const WarningHandler& warn = {});
/// From results of `recorded`: one for each of its trials.
std::vector<SpikeCycles> read_spikes(const std::filesystem::path& path, const Case& recorded);

}  // namespace warpfuse::spike
