#include "spike/tasks/basic_task.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "spike/tasks/layers.h"

namespace warpfuse::spike {
namespace {

constexpr int kTaskStateVersion = 1;
constexpr int kMaxEpochPatterns = 1 << 30;
constexpr int64_t kMaxTrials = int64_t{1} << 48;

}  // namespace

std::unique_ptr<Task> make_task(Network& network, TaskOptions options) {
  const Model& model = network.model();
  if (model.task == "patterns") return make_patterns_task(network, std::move(options));
  if (options.patterns) {
    throw ConfigError(fmt::format("{} has the task '{}', which makes its own inputs and takes no patterns",
                                  model.name, abridged(model.task)));
  }
  if (model.task == "fsa") return make_grammar_task(network, options);
  if (model.task == "go_no_go") return make_go_no_go_task(network, options);
  if (model.task == "maze") return make_maze_task(network, options);
  throw ConfigError(fmt::format("{}: the task '{}' is unknown; use one of patterns, fsa, go_no_go, maze",
                                model.name, abridged(model.task)));
}

BasicTask::BasicTask(Network& network, const TaskOptions& options, std::vector<std::string> score_names)
    : network_(network),
      seed_(options.seed),
      learns_(options.learns),
      environment_(model().environment, model().name + ", environment", options.warn),
      score_names_(std::move(score_names)),
      on_scores_(options.on_scores),
      totals_(score_names_.size() + 1) {}

void BasicTask::run_trial(const std::function<void(int count)>& run_cycles) {
  const auto run = [&](int count) { run_cycles ? run_cycles(count) : network_.run_cycles(count); };
  if (network_.is_in_trial())
    throw Error("the task cannot start a trial while one is under way; finish it, or reset the activity");
  present();
  network_.start_trial();
  run(model().schedule.minus_cycles);
  network_.end_minus_phase();
  act();
  network_.start_plus_phase();
  run(model().schedule.plus_cycles);
  network_.end_plus_phase();
  observe();
  if (learns_) network_.learn();
  ++trial_;
}

void BasicTask::add_scores(std::initializer_list<double> values) {
  std::ranges::transform(values, totals_, totals_.begin(), std::plus());
  totals_.back() += 1;
  if (!on_scores_) return;
  std::vector<Score> scores;
  for (const double value : values) scores.push_back({score_names_[scores.size()], value});
  on_scores_(std::move(scores));
}

std::vector<Score> BasicTask::take_scores() {
  std::vector<double> totals = std::exchange(totals_, std::vector<double>(totals_.size()));
  if (network_.ranks().count > 1) {
    std::vector<float> shared(totals.begin(), totals.end());
    network_.ranks().sum(shared);
    totals.assign(shared.begin(), shared.end());
  }
  std::vector<Score> scores;
  for (const std::string& name : score_names_) {
    scores.push_back({name, totals.back() > 0 ? totals[scores.size()] / totals.back() : NAN});
  }
  return scores;
}

std::string BasicTask::setting() const {
  return fmt::format("{} with seed {} and NData {} on rank {} of {}", model().task, seed_, network_.ndata(),
                     network_.ranks().index, network_.ranks().count);
}

std::string BasicTask::state() const {
  return nlohmann::json{{"version", kTaskStateVersion},
                        {"task", setting()},
                        {"trials", trial_},
                        {"totals", totals_},
                        {"memory", memory().words}}
      .dump();
}

void BasicTask::restore(std::string_view state) {
  const nlohmann::json saved = parse_json_object(state, "task state", "a task's state");
  try {
    if (saved.at("version") != kTaskStateVersion) {
      throw ConfigError(fmt::format("the task's state has version {}, but this build reads {}",
                                    shown(saved.at("version")), kTaskStateVersion));
    }
    if (saved.at("task") != setting()) {
      throw ConfigError(
          fmt::format("the task's state is of {}, but this is {}", shown(saved.at("task")), setting()));
    }
    const auto trials = saved.at("trials").get<int64_t>();
    auto totals = saved.at("totals").get<std::vector<double>>();
    Memory kept;
    saved.at("memory").get_to(kept.words);
    if (trials < 0 || trials > kMaxTrials || totals.size() != totals_.size() ||
        kept.words.size() != memory().words.size()) {
      throw ConfigError("the task's state is damaged: its counts do not fit the task");
    }
    recall(kept);
    trial_ = trials;
    totals_ = std::move(totals);
  } catch (const nlohmann::json::exception& error) {
    throw ConfigError(fmt::format("the task's state is damaged: {}", error.what()));
  }
}

int BasicTask::layer(std::string_view name) const {
  try {
    return model().layer_index(name);
  } catch (const ConfigError& error) {
    throw ConfigError(fmt::format("the task '{}' needs a layer {}: {}", model().task, name, error.what()));
  }
}

int BasicTask::input_layer(std::string_view name) const {
  const int index = layer(name);
  if (!takes_input(model().layers[index])) {
    throw ConfigError(fmt::format("the task '{}' needs {} to be an Input layer", model().task, name));
  }
  return index;
}

std::vector<float> BasicTask::layer_values(int layer, std::string_view variable) {
  const std::vector<float> of_pools = network_.pool_values(layer, variable);
  const size_t stride = 1 + model().layers[layer].pools();
  std::vector<float> values(network_.ndata());
  for (size_t datum = 0; datum < values.size(); ++datum) values[datum] = of_pools[datum * stride];
  return values;
}

int BasicTask::epoch_patterns(int fallback) {
  return read_within(environment_, "Trials", fallback, 1, kMaxEpochPatterns);
}

}  // namespace warpfuse::spike
