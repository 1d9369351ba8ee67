#include "cli/profile/profiler.h"

#include <fmt/core.h>

#include <utility>

#include "cli/terminal.h"
#include "measure/tuner.h"
#include "measure/tuning_store.h"
#include "runtime/cpu.h"

namespace warpfuse::cli {
namespace {

using measure::Benchmark;

measure::Result failure(const Benchmark& benchmark, std::string label, std::string error) {
  return {.name = benchmark.name,
          .variant = std::move(label),
          .unit = benchmark.unit,
          .verified = false,
          .error = std::move(error)};
}

struct Compiled {
  std::shared_ptr<const linalg::Plan> plan;
  /// Why there is none.
  std::string error;
};

std::vector<Compiled> compile(const Device& device, const linalg::Problem& problem,
                              const std::vector<linalg::Tiling>& tilings) {
  std::vector<Compiled> all(tilings.size());
  cpu::parallel_for(device.threads(), std::ssize(tilings), [&](int64_t i, int /*worker*/) {
    try {
      if (caught_signal() == 0) all[i].plan = make_plan(device, problem, tilings[i]);
    } catch (const Error& error) {
      all[i].error = error.what();
    }
  });
  return all;
}

}  // namespace

Profiler::Profiler(Device device, const measure::Options& options, KernelFlags kernels,
                   const Choices& choices)
    : device_(std::move(device)), harness_(options), kernels_(std::move(kernels)), choices_(choices) {}

void Profiler::profile(int64_t problem, const linalg::Case& subject, const RowHandler& handle) {
  const linalg::Trial trial(subject, choices_.verifies);
  Benchmark benchmark = trial.benchmark(name_of(subject));
  ProfileRow row{.problem = problem, .subject = subject};
  if (!choices_.times_ours) {
    const measure::Opponent opponent = std::exchange(benchmark.opponent, std::nullopt).value();
    benchmark.prepare = opponent.prepare;
    benchmark.search_space = nullptr;
    row.provider = opponent.name;
    row.result = run(benchmark, opponent.name);
    return handle(row);
  }
  if (!choices_.times_opponent) benchmark.opponent.reset();
  try {
    if (choices_.tunes) tune(benchmark);
    kernels_.empty() || !device_.is_gpu() ? profile_usual(trial, benchmark, row, handle)
                                          : profile_selected(trial, benchmark, row, handle);
  } catch (const Error& error) {
    row.result = failure(benchmark, "", error.what());
    handle(row);
  }
}

void Profiler::tune(const Benchmark& benchmark) {
  const std::optional<measure::SearchSpace> space = benchmark.space_on(device_);
  if (!space) return;
  const measure::TuningStore store;
  store.prepare(device_, *space);
  // What is stored for good is not left to a few iterations.
  measure::Harness careful(
      {.seed = harness_.options().seed, .is_interrupted = harness_.options().is_interrupted});
  const Settings winner = measure::tune(careful, {"", benchmark, device_, choices_.cache}, *space).winner;
  if (caught_signal() == 0) store.store(device_, *space, winner);
}

void Profiler::profile_usual(const linalg::Trial& trial, const Benchmark& benchmark, ProfileRow row,
                             const RowHandler& handle) {
  row.result = run(benchmark);
  if (row.result.error.empty()) {
    const std::unique_ptr<linalg::Plan> plan = make_plan(device_, trial.problem());
    row.tiling = plan->tiling();
    row.waves = plan->waves();
  }
  handle(row);
}

void Profiler::profile_selected(const linalg::Trial& trial, const Benchmark& benchmark,
                                const ProfileRow& blank, const RowHandler& handle) {
  const std::vector<linalg::Tiling> tilings = kernels_.select(device_, trial.problem());
  const std::vector<std::string> names = kernel_names(device_, trial.problem(), tilings);
  const std::vector<Compiled> compiled = compile(device_, trial.problem(), tilings);
  for (size_t i = 0; i < tilings.size() && caught_signal() == 0; ++i) {
    const auto& [plan, error] = compiled[i];
    // A plan has fewer splits than were asked for if k has too few steps.
    const linalg::Tiling tiling = plan ? plan->tiling().value() : tilings[i];
    const std::string& kernel = names[i];
    const std::string label =
        tiling.splits == 1 ? kernel : fmt::format("{} in {} splits", kernel, tiling.splits);
    ProfileRow row = blank;
    row.tiling = tiling;
    if (plan) {
      Benchmark own = benchmark;
      own.prepare = trial.workload_of(plan);
      own.search_space = nullptr;
      row.result = run(own, label);
      row.waves = plan->waves();
    } else {
      row.result = failure(benchmark, label, error);
    }
    row.result.kernel = kernel;
    handle(row);
  }
}

measure::Result Profiler::run(Benchmark benchmark, std::string label) {
  const measure::Variant variant{std::move(label), std::move(benchmark), device_, choices_.cache};
  try {
    return harness_.run(variant);
  } catch (const Error& error) {
    return failure(variant.benchmark, variant.label, error.what());
  }
}

}  // namespace warpfuse::cli
