// Training a spiking network on its task, epoch by epoch, and testing it.
#pragma once

#include "warpfuse/spike/task.h"

namespace warpfuse::spike {

/// All that a network and its task start from.
struct Setup {
  Model model;
  /// Without them, `initial_weights(model, seed)`.
  std::optional<Weights> weights;
  std::optional<PatternTable> patterns;
  /// Of each rank. 0 takes the model's.
  int ndata = 0;
  uint64_t seed = 0;
  /// As in NetworkOptions and TaskOptions.
  bool keeps_traces = false;
  WarningHandler warn;
};

/// A network of its own, for `ndata` patterns in one process.
Network network_of(const Device& device, const Setup& setup, int ndata);

/// The processes that train one network together.
struct Team {
  Ranks ranks;
  /// Gives every rank the bytes of the rank `from`.
  std::function<void(std::string& bytes, int from)> broadcast;
};

/// When training is over.
struct TrainingPlan {
  /// Each after the first starts afresh, from the next seed and its initial weights.
  int64_t runs = 1;
  /// The most in a run.
  int64_t epochs = 100;
  /// So many mastered epochs in a row end a run. With 0, none do.
  int64_t mastered_epochs = 1;
};

struct Epoch {
  /// Both count from 1.
  int64_t run = 1;
  int64_t number = 1;
  std::vector<Score> scores;
  bool is_mastered = false;
};

/// The ranks of a team must make the same calls. One thread at a time may use a Trainer.
class Trainer {
 public:
  Trainer(const Device& device, Setup setup, Team team = {});
  /// Goes on exactly where `checkpoint()` left off, on any device. Throws FileError if the checkpoint is
  /// damaged, and ConfigError if it had another number of ranks.
  Trainer(const Device& device, const io::Safetensors& checkpoint, Team team = {});

  Network& network() { return *network_; }
  TrainingPlan& plan() { return plan_; }
  /// Those that are complete, of all runs.
  const std::vector<Epoch>& epochs() const { return epochs_; }

  // Of the present run
  int64_t run() const { return run_; }
  uint64_t seed() const { return seed_; }
  int64_t epochs_done() const;
  int64_t trials_done() { return epochs_done() * trials_per_epoch() + trial_; }
  int64_t trials_per_epoch() { return task().trials_per_epoch(); }
  bool is_run_over() const;
  /// With the weights as they are now.
  Setup setup();

  /// As Task::run_trial. Returns whether that completed an epoch.
  bool run_trial(const std::function<void(int count)>& run_cycles = {});
  void start_next_run();

  /// Between trials. Rank 0's holds every rank's state, and the others' are empty.
  io::Safetensors checkpoint();

 private:
  NetworkOptions network_options(int ndata) const { return {ndata, seed_, keeps_traces_, team_.ranks}; }
  /// Made when first needed, since a network that is driven by hand need not suit any task.
  Task& task();

  Team team_;
  std::optional<PatternTable> patterns_;
  WarningHandler warn_;
  TrainingPlan plan_;
  std::vector<Epoch> epochs_;
  int64_t run_ = 1;
  uint64_t seed_ = 0;
  bool keeps_traces_ = false;
  /// Within the epoch.
  int64_t trial_ = 0;
  std::unique_ptr<Network> network_;
  std::unique_ptr<Task> task_;
};

/// What `Trainer::setup` gave when the checkpoint was made, however many ranks made it.
Setup setup_of(const io::Safetensors& checkpoint);

/// The Target and Compare layers.
std::vector<int> output_layers(const Model& model);

struct PatternResult {
  std::string name;
  std::vector<Score> scores;
  /// ActM of each unit of the output layers.
  std::vector<float> outputs;
};

struct TestResults {
  std::vector<Score> scores;
  /// Empty unless the task is "patterns".
  std::vector<PatternResult> patterns;
};

struct TestOptions {
  /// Starts each trial as if no cycle had ever run, so that no result depends on the patterns before it.
  bool resets_activity = false;
  /// Called after each trial.
  std::function<void(int64_t done, int64_t trials)> on_progress;
};

/// One epoch without learning.
TestResults run_test(const Device& device, const Setup& setup, const TestOptions& options = {});

}  // namespace warpfuse::spike
