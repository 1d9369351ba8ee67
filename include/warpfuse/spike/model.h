// A spiking network's structure and parameters.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuse/base/error.h"
#include "warpfuse/spike/params.h"
#include "warpfuse/spike/weights.h"

namespace warpfuse::spike {

inline constexpr int kMaxLayers = 1024;
inline constexpr int kMaxPaths = 16384;
inline constexpr int kMaxNeurons = 1 << 22;
inline constexpr int64_t kMaxSynapses = int64_t{1} << 30;
inline constexpr int kMaxDelay = 62;
inline constexpr int kMaxData = 4096;
inline constexpr int kMaxTrialCycles = 2000;
/// Calcium is kept for learning in bins of so many cycles, and a phase is a whole number of them.
inline constexpr int kBinCycles = 10;

struct Layer {
  int units() const { return shape.size() == 4 ? pools() * shape[2] * shape[3] : shape[0] * shape[1]; }
  /// Not counting the layer as a whole.
  int pools() const { return shape.size() == 4 ? shape[0] * shape[1] : 0; }

  std::string name;
  std::vector<std::string> classes;
  /// Rows and columns of units; or of pools, and then of each pool's units. Units are numbered row by row,
  /// pool by pool.
  std::vector<int> shape;
  LayerParams params;
};

struct Path {
  /// Indices into the model's layers.
  int sender = 0;
  int receiver = 0;
  std::vector<std::string> classes;
  PathParams params;
};

struct Schedule {
  int trial_cycles() const { return minus_cycles + plus_cycles; }

  int minus_cycles = 150;
  int plus_cycles = 50;
  /// Patterns between adaptations of the slow weights, and of inhibition.
  int slow_interval = 100;
  int inhibition_interval = 1000;
  /// Patterns side by side, unless the user says otherwise.
  int ndata = 1;
};

struct Model {
  /// Throws ConfigError, naming the nearest, if there is none.
  int layer_index(std::string_view layer_name) const;

  std::string name;
  Schedule schedule;
  std::vector<Layer> layers;
  std::vector<Path> paths;
  /// Which task drives it: "patterns", "fsa", "go_no_go" or "maze".
  std::string task = "patterns";
  /// JSON objects, as the file has them under "environment" and "rubicon", for the task to read.
  std::string environment = "{}";
  std::string rubicon = "{}";
};

/// Works out every derived parameter from the others.
void derive(Model& model);
/// Throws ConfigError, naming the layer or pathway, for anything that the engine could not run.
void check(const Model& model);

/// These three give models that are derived and checked. `source` names the text in errors.
Model parse_model(std::string_view json, const std::string& source, const WarningHandler& warn = {});
/// "ra25", "deepfsa", "bgventral", "choose", "lvis", "bench", or "bench" and its units, such as "bench1024".
Model built_in_model(std::string_view name);
/// A built-in model's name, or else a JSON file.
Model load_model(const std::string& name_or_path, const WarningHandler& warn = {});
std::string model_json(const Model& model);

/// Connects the layers and draws the weights. The same seed gives the same on every machine.
Weights initial_weights(const Model& model, uint64_t seed);
/// Throws ShapeError, naming the layer or pathway, unless they fit the model and lie from 0 to kMaxWeight.
void check(const Model& model, const Weights& weights);

/// In emer/axon's .wts or .wts.gz format. What the file lacks is taken from `initial_weights(model, seed)`.
Weights read_weights(const std::filesystem::path& path, const Model& model, uint64_t seed = 0);
void write_weights(const std::filesystem::path& path, const Model& model, const Weights& weights);

}  // namespace warpfuse::spike
