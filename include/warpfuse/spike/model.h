// A spiking network's structure and parameters.
#pragma once

#include <array>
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
/// The units of each pathway's two layers, summed over the pathways.
inline constexpr int64_t kMaxPathEnds = int64_t{1} << 27;
inline constexpr int kMaxDelay = 62;
inline constexpr int kMaxData = 4096;
inline constexpr int kMaxTrialCycles = 2000;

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

/// Which units a pathway connects. docs/spike-models.md describes each kind.
struct ConnectionPattern {
  enum class Kind { kFull, kOneToOne, kPoolOneToOne, kPoolTile, kUniformRandom, kBlaNovel, kListed };

  Kind kind = Kind::kFull;
  /// Full and random: within one layer, a unit may reach itself.
  bool connects_self = false;
  /// Tiled and random: the mirror image of this pattern from the receiver to the sender.
  bool is_reciprocal = false;

  // One to one, of units or of pools. A count of 0 is as many as fit.
  int count = 0;
  int first_sender = 0;
  int first_receiver = 0;

  // Tiled, in rows and columns of pools
  std::array<int, 2> size = {4, 4};
  std::array<int, 2> skip = {2, 2};
  std::array<int, 2> start = {-1, -1};
  bool wraps = true;

  // Random
  float share = 0.5F;
  int seed = 0;

  /// Listed: those of each receiver, ascending.
  std::vector<std::vector<int32_t>> senders;

  bool operator==(const ConnectionPattern&) const = default;
};

struct Path {
  /// Indices into the model's layers.
  int sender = 0;
  int receiver = 0;
  std::vector<std::string> classes;
  PathParams params;
  ConnectionPattern pattern;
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
  /// Such as "InputToHidden". Two pathways between the same layers share a name.
  std::string path_name(const Path& path) const;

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

/// Sets `key` in every layer or pathway that `selector` picks by name, class or type ("*" picks all), or in
/// the schedule if it is "context", and works out again what follows from it. `value` is a number, true,
/// false or a name. Throws ConfigError, and changes nothing, if nothing is picked or the result could not
/// run.
void set_parameter(Model& model, std::string_view selector, std::string_view key, std::string_view value);
/// The same for "SELECTOR:KEY=VALUE", such as "Hidden:Inhib.Layer.Gi=1.1".
void set_parameter(Model& model, std::string_view assignment);

/// Connects the layers and draws the weights. The same seed gives the same on every machine.
Weights initial_weights(const Model& model, uint64_t seed);
/// Throws ShapeError, naming the layer or pathway, unless they fit the model and lie from 0 to kMaxWeight.
void check(const Model& model, const Weights& weights);

/// In emer/axon's .wts or .wts.gz format. A file whose layers or pathways are not the model's is a
/// ShapeError. Values that it has no place for are those of `initial_weights(model, seed)`.
Weights read_weights(const std::filesystem::path& path, const Model& model, uint64_t seed = 0);
void write_weights(const std::filesystem::path& path, const Model& model, const Weights& weights);

}  // namespace warpfuse::spike
