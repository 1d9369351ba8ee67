// What all tasks share: the course of a trial, the keeping of scores, and saving.
#pragma once

#include <array>
#include <bit>

#include "spike/tasks/draws.h"
#include "spike/tasks/settings.h"
#include "warpfuse/spike/task.h"

namespace warpfuse::spike {

/// What a task remembers from one trial to the next, bit for bit.
class Memory {
 public:
  template <class T>
  void put(const T& value) {
    for (const uint32_t word : std::bit_cast<Words<T>>(value)) words.push_back(word);
  }
  /// In the order of `put`. The words must be there.
  template <class T>
  T take() {
    Words<T> part;
    for (uint32_t& word : part) word = words.at(taken_++);
    return std::bit_cast<T>(part);
  }

  std::vector<uint32_t> words;

 private:
  template <class T>
  using Words = std::array<uint32_t, sizeof(T) / sizeof(uint32_t)>;

  size_t taken_ = 0;
};

class BasicTask : public Task {
 public:
  void run_trial(const std::function<void(int count)>& run_cycles) final;
  std::vector<Score> take_scores() final;
  std::string state() const final;
  void restore(std::string_view state) final;

 protected:
  BasicTask(Network& network, const TaskOptions& options, std::vector<std::string> score_names);

  /// Before a trial, between its phases, and after it but before learning.
  virtual void present() = 0;
  virtual void act() {}
  virtual void observe() = 0;

  virtual Memory memory() const = 0;
  /// Is given as many words as `memory` has. Throws ConfigError, and changes nothing, if they make no sense.
  virtual void recall(Memory& memory) = 0;

  /// One datum's, in the order of the names.
  void add_scores(std::initializer_list<double> values);

  /// Throws ConfigError, naming the task, if the model lacks it.
  int layer(std::string_view name) const;
  /// The same, and unless it takes input.
  int input_layer(std::string_view name) const;
  /// A variable of the layer as a whole, for each datum.
  std::vector<float> layer_values(int layer, std::string_view variable);
  /// The environment's "Trials", which counts patterns.
  int epoch_patterns(int fallback);

  const Model& model() const { return network_.model(); }
  int64_t data_of_all_ranks() const { return int64_t{network_.ndata()} * network_.ranks().count; }
  int64_t among_all_ranks(int datum) const {
    return int64_t{network_.ndata()} * network_.ranks().index + datum;
  }
  int64_t trials_for(int64_t patterns) const { return (patterns - 1) / data_of_all_ranks() + 1; }
  PortableRandom draws(int64_t step, int datum) const {
    return draws_for(seed_, DrawPurpose::kStep, step, among_all_ranks(datum));
  }

  Network& network_;
  const uint64_t seed_;
  const bool learns_;
  ConfigReader environment_;
  /// How many have been run.
  int64_t trial_ = 0;

 private:
  /// All that must be the same for a saved state to fit.
  std::string setting() const;

  std::vector<std::string> score_names_;
  std::function<void(std::vector<Score>)> on_scores_;
  /// For each score, and then how many data were scored.
  std::vector<double> totals_;
};

std::unique_ptr<Task> make_patterns_task(Network& network, TaskOptions options);
std::unique_ptr<Task> make_grammar_task(Network& network, const TaskOptions& options);
std::unique_ptr<Task> make_go_no_go_task(Network& network, const TaskOptions& options);
std::unique_ptr<Task> make_maze_task(Network& network, const TaskOptions& options);

}  // namespace warpfuse::spike
