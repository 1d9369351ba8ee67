#include <fmt/core.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/spike/rank_device.h"
#include "cli/spike/setup.h"
#include "cli/terminal.h"
#include "spike/train/report.h"

namespace warpfuse::cli {
namespace {

struct SpikeTrainFlags {
  SetupFlags setup;
  ReportFlags report;
  std::filesystem::path resume;
  std::optional<int64_t> epochs;
  std::optional<int64_t> runs;
  std::optional<int64_t> mastered_epochs;
  std::optional<int64_t> save_every;
  std::filesystem::path output;
  std::filesystem::path saved_weights;
  std::filesystem::path log;

  void check_usage() const {
    if (setup.model.empty() == resume.empty()) throw UsageError("give either a MODEL or --resume");
    if (!resume.empty() &&
        (!setup.patterns.empty() || !setup.weights.empty() || setup.ndata || !setup.assignments.empty())) {
      throw UsageError(
          "--resume keeps the checkpoint's parameters, patterns, weights and NData; to change one, give the "
          "checkpoint as MODEL, which starts a new run from its weights");
    }
    if (output.empty() && extension_of(setup.model) == ".safetensors")
      throw UsageError(
          "a new run from a checkpoint needs an --output of its own; --resume carries on with the old one");
    if (!output.empty() && extension_of(output) != ".safetensors")
      throw UsageError(
          "--output is a checkpoint, so it should end in .safetensors; --save-weights writes .wts.gz");
  }

  /// An earlier run's is only replaced if it is named.
  std::filesystem::path checkpoint() const {
    if (!output.empty() || !resume.empty()) return output.empty() ? resume : output;
    const std::string stem = setup.model.stem().string();
    std::string name = stem + ".safetensors";
    for (int number = 2; std::filesystem::exists(name); ++number)
      name = fmt::format("{}-{}.safetensors", stem, number);
    return name;
  }
};

/// The first epoch of each run that mastered the task.
std::map<int64_t, int64_t> first_masteries(std::span<const spike::Epoch> epochs) {
  std::map<int64_t, int64_t> first;
  for (const spike::Epoch& epoch : epochs) {
    if (epoch.is_mastered) first.emplace(epoch.run, epoch.number);
  }
  return first;
}

/// One run of the command, on one rank. The first rank leads: only it prints and writes.
class SpikeTraining {
 public:
  SpikeTraining(const SpikeTrainFlags& flags, const CommonOptions& common, spike::Mpi* mpi)
      : flags_(flags),
        checkpoint_(flags.checkpoint()),
        team_(mpi != nullptr ? mpi->team() : spike::Team{}),
        leads_(team_.ranks.index == 0),
        trainer_(start(common, mpi)),
        tracers_(flags.report.tracers(trainer_.network().model())) {
    spike::TrainingPlan& plan = trainer_.plan();
    plan = {flags.runs.value_or(plan.runs), flags.epochs.value_or(plan.epochs),
            flags.mastered_epochs.value_or(plan.mastered_epochs)};
    if (trainer_.is_run_over() && trainer_.run() >= plan.runs) {
      throw UsageError(
          fmt::format("'{}' has finished, with epoch {}; ask for more --epochs or --runs, and --stop-after "
                      "0 to train past "
                      "mastery",
                      flags.resume.string(), trainer_.epochs_done()));
    }
  }

  Results run() {
    const InterruptGuard guard;
    try {
      train_runs();
    } catch (const Error&) {
      if (trials_ > 0) try_to([&] { write_log(); });
      throw;
    }
    save_checkpoint();
    write_log();
    if (!leads_) return {};

    const spike::Setup setup = trainer_.setup();
    if (!flags_.saved_weights.empty())
      write_weights(flags_.saved_weights, setup.model, setup.weights.value());
    const std::vector<Fact> facts = summary(setup);
    for (const auto& [name, value] : facts) print_result("{:<9}{}\n", name, value);
    print_saved(checkpoint_);
    if (!flags_.report.page.empty()) {
      const spike::Recording recording =
          record_trials(trainer_.network().device(), setup, flags_.report.trials, tracers_);
      io::write_file(flags_.report.page, report_page(setup.model, facts, trainer_.epochs(), recording));
    }
    return results();
  }

 private:
  using Clock = std::chrono::steady_clock;

  spike::Trainer start(const CommonOptions& common, const spike::Mpi* mpi) const {
    flags_.check_usage();
    const SetupFlags& from = flags_.setup;
    if (leads_) {
      check_outputs({checkpoint_, flags_.saved_weights, flags_.log, flags_.report.page, common.json},
                    {from.model, from.patterns, from.weights});
      check_outputs({flags_.saved_weights, flags_.log, flags_.report.page}, {flags_.resume});
    }
    const auto open = [&] {
      if (mpi == nullptr) return open_device(common);
      Device device = open_rank_device(common.device, *mpi);
      if (leads_ && common.device.device == "auto") print_choice(device);
      return device;
    };
    if (flags_.resume.empty()) {
      spike::Setup setup = from.load(common.seed, leads_ ? WarningHandler(print_warning) : nullptr);
      if (setup.weights && flags_.runs > 1)
        throw UsageError("each of --runs draws its own weights, so they cannot start from given ones");
      return {open(), std::move(setup), team_};
    }
    if (leads_) warn_of_unused_seed(common.seed, print_warning);
    const io::Safetensors checkpoint = io::read_safetensors(flags_.resume);
    const Device device = open();
    try {
      return {device, checkpoint, team_};
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      throw FileError(fmt::format("cannot resume '{}': {}", flags_.resume.string(), error.what()));
    }
  }

  void train_runs() {
    for (train_run(); !is_interrupted_ && trainer_.run() < trainer_.plan().runs; train_run())
      trainer_.start_next_run();
  }

  void train_run() {
    std::optional<ProgressBar> bar;
    if (leads_) bar.emplace(trainer_.plan().epochs * trainer_.trials_per_epoch(), "trials");
    const Clock::time_point start = Clock::now();
    while (!trainer_.is_run_over() && !is_interrupted_) {
      if (trainer_.run_trial()) end_epoch();
      ++trials_;
      if (bar) bar->show(trainer_.trials_done(), fmt::format("epoch {}", trainer_.epochs_done() + 1));
      agree_on_interruption();
    }
    trainer_.network().synchronize();
    training_time_ += Clock::now() - start;
  }

  /// A signal reaches the ranks at different times, but they must stop after the same trial.
  void agree_on_interruption() {
    float signals = caught_signal() != 0 ? 1 : 0;
    if (team_.ranks.count > 1) team_.ranks.sum({&signals, 1});
    is_interrupted_ = signals > 0;
  }

  void end_epoch() {
    const spike::Epoch& epoch = trainer_.epochs().back();
    if (flags_.save_every && epoch.number % *flags_.save_every == 0) try_to([&] { save_checkpoint(); });
    if (!leads_) return;
    if (!std::exchange(has_headings_, true)) print_result("run  epoch{}\n", score_headings(epoch.scores));
    print_result("{:>3}{:>7}{}\n", epoch.run, epoch.number, score_cells(epoch.scores));
    // The log is written whole, which would soon outweigh short epochs.
    if (Clock::now() - log_time_ > std::chrono::seconds(1)) try_to([&] { write_log(); });
  }

  /// A full disk is no reason to give up the training: there may be room again by the end.
  void try_to(const std::function<void()>& write) {
    try {
      write();
    } catch (const FileError& error) {
      if (failed_writes_.insert(error.what()).second) print_warning(error.what());
    }
  }

  void write_log() {
    log_time_ = Clock::now();
    if (leads_ && !flags_.log.empty()) io::write_file(flags_.log, epoch_log(trainer_.epochs()));
  }

  void save_checkpoint() {
    const io::Safetensors checkpoint = trainer_.checkpoint();
    if (leads_) io::write_file(checkpoint_, encode_safetensors(checkpoint));
  }

  int64_t patterns() { return trials_ * trainer_.network().ndata() * team_.ranks.count; }

  std::string outcome() const {
    const std::map<int64_t, int64_t> first = first_masteries(trainer_.epochs());
    double total = 0;
    for (const auto& [run, epoch] : first) total += epoch;
    if (is_interrupted_)
      return fmt::format("interrupted in epoch {}; --resume carries on", trainer_.epochs_done() + 1);
    if (trainer_.run() == 1) {
      return first.empty() ? fmt::format("not mastered by epoch {}", trainer_.epochs_done())
                           : fmt::format("first mastered in epoch {}", total);
    }
    return fmt::format(
        "mastered in {} of {} runs{}", first.size(), trainer_.run(),
        first.empty() ? "" : fmt::format(", first in epoch {:.1f} on average", total / first.size()));
  }

  std::vector<Fact> summary(const spike::Setup& setup) {
    const int ranks = team_.ranks.count;
    return {{"Model", size_of(setup.model, setup.weights.value())},
            {"Setup", fmt::format("NData {}{}, seed {}{}, on {}", setup.ndata,
                                  ranks > 1 ? fmt::format(" in each of {} ranks", ranks) : "", setup.seed,
                                  trainer_.run() > 1 ? " in the last run" : "",
                                  trainer_.network().device().description())},
            {"Result", outcome()},
            {"Speed", fmt::format("{} patterns in {:.2f} s, {:.1f} a second", patterns(),
                                  training_time_.count(), patterns() / training_time_.count())}};
  }

  Results results() {
    const std::map<int64_t, int64_t> first = first_masteries(trainer_.epochs());
    Results runs = Results::array();
    for (const spike::Epoch& epoch : trainer_.epochs()) {
      if (epoch.number == 1) {
        runs.push_back(
            {{"seed", trainer_.seed() - trainer_.run() + epoch.run},
             {"mastered_in_epoch", first.contains(epoch.run) ? Results(first.at(epoch.run)) : Results()}});
      }
      runs.back()["epochs"].push_back(results_of(epoch.scores));
    }
    return {{"model", trainer_.network().model().name},
            {"device", trainer_.network().device().description()},
            {"ndata", trainer_.network().ndata()},
            {"ranks", team_.ranks.count},
            {"interrupted", is_interrupted_},
            {"patterns", patterns()},
            {"training_seconds", training_time_.count()},
            {"output", checkpoint_.string()},
            {"runs", runs}};
  }

  const SpikeTrainFlags& flags_;
  std::filesystem::path checkpoint_;
  spike::Team team_;
  bool leads_;
  spike::Trainer trainer_;
  std::vector<spike::Tracer> tracers_;
  bool is_interrupted_ = false;
  bool has_headings_ = false;
  /// Of this command alone, without what it resumed.
  int64_t trials_ = 0;
  std::chrono::duration<double> training_time_{};
  Clock::time_point log_time_;
  std::set<std::string> failed_writes_;
};

Results train_spikes(const SpikeTrainFlags& flags, const CommonOptions& common) {
  const std::unique_ptr<spike::Mpi> mpi = spike::Mpi::join();
  try {
    return SpikeTraining(flags, common, mpi.get()).run();
  } catch (const std::exception& error) {
    if (!mpi) throw;
    // The others may be waiting for this rank's sums.
    print_error(fmt::format("rank {}: {}", mpi->team().ranks.index, error.what()));
    mpi->abort(dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1);
    throw;
  }
}

}  // namespace

Command spike_train_command() {
  const auto flags = std::make_shared<SpikeTrainFlags>();
  std::vector<Option> options = joined(
      {flags->setup.options(/*needs_model=*/false),
       {{"--resume", &flags->resume, "In place of MODEL, carry on exactly where this checkpoint left off"},
        {.names = "--epochs",
         .target = &flags->epochs,
         .help = "The most in a run, resumed ones included (default: 100)",
         .at_most = INT32_MAX},
        {.names = "--stop-after",
         .target = &flags->mastered_epochs,
         .help = "So many mastered epochs in a row end a run (default: 1; 0 for never)",
         .at_least = 0},
        {"--runs", &flags->runs, "Train so many times, from --seed and the seeds after it (default: 1)"},
        {"--log", &flags->log, "Write each epoch's scores here, as TSV"},
        {"-o,--output", &flags->output,
         "The checkpoint (default: the resumed one, or MODEL's name with .safetensors, here)"},
        {"--save-every", &flags->save_every, "Also write the checkpoint after every so many epochs"},
        {"--save-weights", &flags->saved_weights,
         "Write the last weights here, as emer/axon's .wts or .wts.gz"}},
       flags->report.options()});
  return {.name = "train",
          .summary = "Train a spiking network on its task",
          .example =
              "warpfuse spike train ra25 --log epochs.tsv --report ra25.html\n"
              "  mpirun -n 4 warpfuse spike train mine.json --patterns pairs.csv --ndata 16",
          .options = std::move(options),
          .run = [flags](const CommonOptions& common) { return train_spikes(*flags, common); }};
}

}  // namespace warpfuse::cli
