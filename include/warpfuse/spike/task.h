// What a network is trained on: its inputs, its rewards and its scores.
#pragma once

#include <optional>

#include "warpfuse/spike/network.h"

namespace warpfuse::spike {

/// Rows of values for some of a model's Input, Target and Compare layers.
struct PatternTable {
  struct Column {
    int layer = 0;
    /// [row][unit].
    std::vector<float> values;
  };

  std::vector<std::string> names;
  std::vector<Column> columns;
};

/// From emergent's TSV or a plain CSV. Throws FileError or ShapeError, naming the column or the line.
PatternTable read_patterns(const std::filesystem::path& path, const Model& model);

struct Score {
  std::string name;
  double value = 0;
};

struct TaskOptions {
  uint64_t seed = 0;
  /// For the task "patterns", which otherwise draws its own.
  std::optional<PatternTable> patterns;
  /// A test goes through the patterns in order, and learns nothing.
  bool learns = true;
  /// Hears of unknown keys under the model's "environment" and "rubicon".
  WarningHandler warn;
  /// Hears of the scores of each of this rank's data that is scored, in their order.
  std::function<void(std::vector<Score>)> on_scores;
};

/// Drives one network, which must outlive it. What a datum is shown follows from the seed and its number
/// among all ranks, so two ranks of two data see what one rank of four would.
class Task {
 public:
  virtual ~Task() = default;

  /// Each runs `ndata` patterns on every rank.
  virtual int64_t trials_per_epoch() const = 0;
  /// With its inputs, its scoring and its learning. `run_cycles`, if given, is called in the place of
  /// Network::run_cycles, so that a caller can watch them.
  virtual void run_trial(const std::function<void(int count)>& run_cycles = {}) = 0;
  /// Means over all ranks since the last call. Their names never vary, and the first is the main one. They
  /// are NaN if nothing was scored.
  virtual std::vector<Score> take_scores() = 0;
  /// Whether an epoch with these has mastered the task, so that training may stop.
  virtual bool is_mastered(std::span<const Score> scores) const = 0;

  /// JSON with all that this rank's task needs to go on exactly, from between any two trials.
  virtual std::string state() const = 0;
  virtual void restore(std::string_view state) = 0;
};

/// The one that the network's model names. Throws ConfigError if the model lacks a layer that it needs.
std::unique_ptr<Task> make_task(Network& network, TaskOptions options);

}  // namespace warpfuse::spike
