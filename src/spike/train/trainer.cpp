#include "warpfuse/spike/trainer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "spike/train/checkpoint.h"

namespace warpfuse::spike {

Trainer::Trainer(const Device& device, Setup setup, Team team)
    : team_(std::move(team)),
      patterns_(std::move(setup.patterns)),
      warn_(std::move(setup.warn)),
      seed_(setup.seed),
      keeps_traces_(setup.keeps_traces) {
  const Weights weights = setup.weights ? std::move(*setup.weights) : initial_weights(setup.model, seed_);
  network_ = std::make_unique<Network>(device, std::move(setup.model), weights, network_options(setup.ndata));
}

Trainer::Trainer(const Device& device, const io::Safetensors& checkpoint, Team team)
    : team_(std::move(team)) {
  using checkpoint::number;
  checkpoint::check_seal(checkpoint);
  if (const int64_t ranks = number(checkpoint, "ranks", 1); ranks != team_.ranks.count) {
    throw ConfigError(
        fmt::format("it holds the state of {0} MPI rank{1}, not of {2}; resume it with mpirun -n {0}", ranks,
                    ranks == 1 ? "" : "s", team_.ranks.count));
  }
  Setup setup = checkpoint::get_setup(checkpoint);
  patterns_ = std::move(setup.patterns);
  seed_ = setup.seed;
  keeps_traces_ = setup.keeps_traces;
  plan_ = {number(checkpoint, "runs", 1), number(checkpoint, "most_epochs", 0),
           number(checkpoint, "mastered_epochs", 0)};
  epochs_ = checkpoint::get_epochs(checkpoint);
  run_ = number(checkpoint, "run", 1);
  trial_ = number(checkpoint, "trial", 0, INT32_MAX);

  const checkpoint::RankState own = checkpoint::get_rank(checkpoint, team_.ranks.index);
  network_ = std::make_unique<Network>(
      Network::restored(device, std::move(setup.model), own.network, network_options(setup.ndata)));
  if (!own.task.empty()) task().restore(own.task);
}

Task& Trainer::task() {
  if (!task_)
    task_ =
        make_task(*network_, {.seed = seed_, .patterns = patterns_, .warn = std::exchange(warn_, nullptr)});
  return *task_;
}

int64_t Trainer::epochs_done() const {
  return !epochs_.empty() && epochs_.back().run == run_ ? epochs_.back().number : 0;
}

bool Trainer::is_run_over() const {
  if (epochs_done() >= plan_.epochs) return true;
  const auto is_unmastered = [&](const Epoch& epoch) { return epoch.run != run_ || !epoch.is_mastered; };
  return plan_.mastered_epochs > 0 &&
         std::find_if(epochs_.rbegin(), epochs_.rend(), is_unmastered) - epochs_.rbegin() >=
             plan_.mastered_epochs;
}

Setup Trainer::setup() {
  return {network_->model(), network_->weights(), patterns_, network_->ndata(), seed_, keeps_traces_};
}

bool Trainer::run_trial(const std::function<void(int count)>& run_cycles) {
  task().run_trial(run_cycles);
  if (++trial_ < trials_per_epoch()) return false;
  trial_ = 0;
  const std::vector<Score> scores = task_->take_scores();
  epochs_.push_back({run_, epochs_done() + 1, scores, task_->is_mastered(scores)});
  return true;
}

void Trainer::start_next_run() {
  const Device device = network_->device();
  const Model model = network_->model();
  const int ndata = network_->ndata();
  // Two networks need not fit in memory.
  task_.reset();
  network_.reset();
  ++run_;
  ++seed_;
  trial_ = 0;
  network_ = std::make_unique<Network>(device, model, initial_weights(model, seed_), network_options(ndata));
}

io::Safetensors Trainer::checkpoint() {
  io::Safetensors file{.metadata = {{"runs", std::to_string(plan_.runs)},
                                    {"most_epochs", std::to_string(plan_.epochs)},
                                    {"mastered_epochs", std::to_string(plan_.mastered_epochs)},
                                    {"run", std::to_string(run_)},
                                    {"trial", std::to_string(trial_)}}};
  checkpoint::put_ranks(file, {network_->state(), task_ ? task_->state() : ""}, team_);
  if (team_.ranks.index != 0) return {};
  checkpoint::put_setup(
      file, {network_->model(), std::nullopt, patterns_, network_->ndata(), seed_, keeps_traces_});
  checkpoint::put_epochs(file, epochs_);
  checkpoint::seal(file);
  return file;
}

Setup setup_of(const io::Safetensors& checkpoint) {
  checkpoint::check_seal(checkpoint);
  Setup setup = checkpoint::get_setup(checkpoint);
  setup.weights = Network::restored(Device({"cpu"}), setup.model, checkpoint::get_rank(checkpoint, 0).network,
                                    {setup.ndata, setup.seed, setup.keeps_traces})
                      .weights();
  return setup;
}

}  // namespace warpfuse::spike
