#include "cli/jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/terminal.h"
#include "measure/run_comparison.h"

namespace warpfuse::cli {
namespace {

using measure::Benchmark;

DeviceOptions device_for(const Benchmark& benchmark, DeviceOptions options, const Changes& changes) {
  const std::string_view path = measure::code_path(benchmark.name);
  options.threads = changes.threads.value_or(options.threads > 0 ? options.threads : benchmark.threads);
  if (changes.device) {
    options.device = *changes.device;
  } else if (path == "cpu") {
    options.device = "cpu";
  } else if (options.device == "cpu") {
    throw DeviceError("they need a GPU, and the device is cpu");
  }
  if (options.device == "auto") options.device = "cuda";
  const bool is_cpu = options.device == "cpu";
  if (!is_cpu && benchmark.unit == measure::kShareOfCpuPeak)
    throw ConfigError("a share of the CPU's peak needs the CPU");
  options.arch = changes.arch.value_or(std::string(is_cpu || path == "cpu" ? "" : path));
  options.compiler = changes.compiler;
  return options;
}

Device tuned(const Device& device, const Benchmark& benchmark, const Changes& changes) {
  if (changes.settings.empty())
    return changes.is_tuned && !benchmark.is_untuned ? device : device.with_tunings({});
  const std::optional<measure::SearchSpace> space = benchmark.space_on(device);
  if (!space) throw ConfigError("they have no parameters");
  const Settings settings = completed(*space, changes.settings);
  if (const std::string objection = why_unusable(*space, settings); !objection.empty())
    throw ConfigError(objection);
  return device.with_tunings({space->tuning(settings)});
}

/// Counts what is left out, for one warning for each reason.
class Omissions {
 public:
  void add(const Changes& changes, const Error& error, bool is_baseline) {
    std::string reason =
        changes.label.empty() ? error.what() : fmt::format("with {}: {}", changes.label, error.what());
    if (is_baseline && changes.label.empty() && dynamic_cast<const DeviceError*>(&error) != nullptr)
      reason += "; end a pattern in /cpu to use the CPU";
    if (++counts_[reason] == 1) reasons_.push_back(reason);
  }

  void report(bool is_all) const {
    for (const std::string& reason : reasons_) {
      if (is_all && &reason == &reasons_.back()) throw Error("cannot run these benchmarks: " + reason);
      print_warning(fmt::format("leaving out {} of the benchmarks: {}", counts_.at(reason), reason));
    }
  }

 private:
  std::vector<std::string> reasons_;
  std::map<std::string, int> counts_;
};

}  // namespace

std::vector<Benchmark> on_arch(std::vector<Benchmark> benchmarks, const std::string& arch) {
  if (arch.empty()) return benchmarks;
  std::vector<Benchmark> moved;
  for (Benchmark& benchmark : benchmarks) {
    if (measure::code_path(benchmark.name).empty()) benchmark.name += "/" + arch;
    if (std::ranges::find(moved, benchmark.name, &Benchmark::name) == moved.end()) moved.push_back(benchmark);
  }
  return moved;
}

std::vector<measure::Aggregate> on_arch(std::vector<measure::Aggregate> aggregates, const std::string& arch) {
  for (measure::Aggregate& aggregate : aggregates) {
    if (!arch.empty() && measure::code_path(aggregate.name).empty()) aggregate = aggregate.on_path(arch);
  }
  return aggregates;
}

std::vector<measure::Result> run_job(measure::Harness& harness, const Job& job) {
  try {
    return harness.run(job);
  } catch (const Error& error) {
    print_error(fmt::format("{}: {}", job.front().benchmark.name, error.what()));
    std::vector<measure::Result> results;
    for (const auto& [label, benchmark, device, cache] : job)
      results.push_back({.name = benchmark.name,
                         .variant = label,
                         .unit = device.is_gpu() ? benchmark.unit_if_opposed() : benchmark.unit,
                         .verified = false,
                         .error = error.what()});
    return results;
  }
}

void add_opponent_version(std::vector<Fact>& environment, const measure::Variant& variant) {
  const std::optional<measure::Opponent>& opponent = variant.benchmark.opponent;
  if (!opponent || !variant.device.is_gpu() ||
      std::ranges::count(environment, opponent->name, &Fact::name) > 0)
    return;
  try {
    environment.push_back({opponent->name, opponent->version()});
  } catch (const Error& error) {
    environment.push_back({opponent->name, fmt::format("none: {}", error.what())});
  }
}

Device open_main_device(CommonOptions common, const Changes& baseline) {
  common.device.device = baseline.device.value_or(common.device.device);
  common.device.threads = baseline.threads.value_or(common.device.threads);
  common.device.arch = baseline.arch.value_or(common.device.arch);
  common.device.compiler = baseline.compiler;
  return open_device(common);
}

std::deque<Job> plan_jobs(const Selection& selection, const DeviceOptions& device, const Changes& baseline,
                          const std::vector<Changes>& others) {
  std::vector<Changes> all = {baseline};
  all.insert(all.end(), others.begin(), others.end());
  std::deque<Job> jobs;
  Omissions omissions;
  for (const Changes& changes : all) {
    const bool is_baseline = &changes == &all.front();
    const std::string label = is_baseline ? measure::kBaseline : changes.label;
    const std::vector<Benchmark> benchmarks = on_arch(selection.benchmarks(changes.method), device.arch);
    jobs.resize(benchmarks.size());
    for (size_t i = 0; i < benchmarks.size(); ++i) {
      if (!is_baseline && jobs[i].empty()) continue;
      try {
        const Device own(device_for(benchmarks[i], device, changes));
        jobs[i].push_back(
            {others.empty() ? "" : label, benchmarks[i], tuned(own, benchmarks[i], changes), changes.cache});
      } catch (const Error& error) {
        omissions.add(changes, error, is_baseline);
      }
    }
  }
  std::erase_if(jobs, [&](const Job& job) { return job.size() < std::min<size_t>(all.size(), 2); });
  omissions.report(jobs.empty());
  return jobs;
}

}  // namespace warpfuse::cli
