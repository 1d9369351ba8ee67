#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/method_option.h"
#include "cli/terminal.h"
#include "field/bench/spread.h"

namespace warpfuse::cli {
namespace {

using measure::Benchmark;

struct BenchOptions {
  std::vector<std::string> patterns;
  bool list = false;
  std::filesystem::path config;
  std::optional<int64_t> n_inputs;
  std::optional<int64_t> n_outputs;
  field::Method method = field::Method::kAuto;
};

measure::Registry make_registry(const BenchOptions& options) {
  std::vector<field::NamedModel> models = field::standard_models();
  std::vector<field::NamedModel> spread = field::spread_models();
  if (!options.config.empty()) {
    models = {{options.config.stem().string(), field::load_config(options.config, print_warning),
               static_cast<int>(options.n_inputs.value_or(2)),
               static_cast<int>(options.n_outputs.value_or(3))}};
    spread.clear();
  } else if (options.n_inputs || options.n_outputs) {
    throw UsageError("--n-inputs and --n-outputs need --config");
  }
  for (std::vector<field::NamedModel>* group : {&models, &spread}) {
    for (field::NamedModel& model : *group) model.method = options.method;
  }
  measure::Registry registry;
  for (const field::NamedModel& model : models) field::register_benchmarks(registry, model);
  field::register_spread(registry, spread);
  return registry;
}

/// --arch moves the GPU's own benchmarks onto that code path, and their names say so.
void apply_arch(std::vector<Benchmark>& benchmarks, const std::string& arch) {
  if (arch.empty()) return;
  std::vector<Benchmark> moved;
  for (Benchmark& benchmark : benchmarks) {
    if (measure::code_path(benchmark.name).empty()) benchmark.name += "/" + arch;
    if (std::ranges::find(moved, benchmark.name, &Benchmark::name) == moved.end()) moved.push_back(benchmark);
  }
  benchmarks = std::move(moved);
}

DeviceOptions device_for(const Benchmark& benchmark, DeviceOptions options) {
  if (options.threads == 0) options.threads = benchmark.threads;
  if (measure::code_path(benchmark.name) == "cpu") return {.device = "cpu", .threads = options.threads};
  if (options.device == "cpu") throw DeviceError("they need a GPU, and the device is cpu");
  if (options.device == "auto") options.device = "cuda";
  options.arch = measure::code_path(benchmark.name);
  return options;
}

/// A pattern may well match code paths that this machine lacks. That is an error only if it matches no
/// others.
void leave_out_what_cannot_run(std::vector<Benchmark>& benchmarks, const DeviceOptions& options) {
  std::map<std::string, int> left_out;  // by reason
  std::erase_if(benchmarks, [&](const Benchmark& benchmark) {
    try {
      const Device device(device_for(benchmark, options));
      return false;
    } catch (const DeviceError& error) {
      ++left_out[error.what()];
      return true;
    }
  });
  for (const auto& [reason, count] : left_out) {
    if (benchmarks.empty()) {
      throw DeviceError(
          fmt::format("cannot run these benchmarks: {}; end a pattern in /cpu to use the CPU", reason));
    }
    print_warning(fmt::format("leaving out {} of the benchmarks: {}", count, reason));
  }
}

/// One failure does not cost the results of the others.
measure::Result run_one(const Benchmark& benchmark, const Device& device, uint32_t seed) {
  try {
    return measure::run(benchmark, device, seed);
  } catch (const Error& error) {
    print_error(fmt::format("{}: {}", benchmark.name, error.what()));
    return {};
  }
}

Results describe(const Benchmark& benchmark, const Device& device, const measure::Result& result) {
  const measure::Estimate speed = result.speed.value_or(measure::Estimate{});
  Results row = {{"name", benchmark.name},
                 {"value", speed.value},
                 {"unit", benchmark.unit},
                 {"low", speed.low},
                 {"high", speed.high},
                 {"verified", result.speed.has_value()},
                 {"device", device.description()},
                 {"call_us", result.call_seconds * 1e6},
                 {"first_call_s", result.first_call_seconds},
                 {"samples", result.samples}};
  if (result.cpu_peak_flops) row["cpu_peak_gflops"] = *result.cpu_peak_flops / 1e9;
  for (const auto& [resource, ceiling] : result.ceilings)
    row["share_of_ceiling"][resource] = speed.value / ceiling;
  for (const auto& [what, error, limit] : result.checks)
    row["checks"][what] = {{"error", error}, {"limit", limit}};
  return row;
}

void print_row(const Benchmark& benchmark, const measure::Result& result, size_t name_width) {
  fmt::print("{:<{}}", benchmark.name, name_width);
  if (const auto& speed = result.speed) {
    fmt::print(" {:>9.5g} {:<10} {:>9.5g} {:>9.5g} {:>10.1f} {:>13.2f}", speed->value, benchmark.unit,
               speed->low, speed->high, result.call_seconds * 1e6, result.first_call_seconds);
    for (const auto& [resource, ceiling] : result.ceilings) {
      fmt::print("  {:3.0f}% of {}", 100 * speed->value / ceiling, resource);
    }
  }
  for (const measure::Check& check : result.checks) {
    if (!check.passed())
      fmt::print("  WRONG {}: error {:.2g}, limit {:.2g}", check.what, check.error, check.limit);
  }
  fmt::print("\n");
  static_cast<void>(std::fflush(stdout));  // main checks the last flush
}

Results run_benchmarks(const BenchOptions& options, const CommonOptions& common) {
  std::vector<Benchmark> benchmarks = make_registry(options).select(options.patterns);
  apply_arch(benchmarks, common.device.arch);
  if (options.list) {
    Results names;
    for (const Benchmark& benchmark : benchmarks) {
      fmt::print("{}\n", benchmark.name);
      names.push_back(benchmark.name);
    }
    return {{"benchmarks", names}};
  }

  const Device main_device = open_device(common);
  leave_out_what_cannot_run(benchmarks, common.device);
  Results report = {{"environment", {{"device", main_device.name()}}}, {"results", Results::array()}};
  for (const auto& [name, value] : system_facts()) report["environment"][name] = value;

  size_t name_width = 0;
  for (const Benchmark& benchmark : benchmarks) name_width = std::max(name_width, benchmark.name.size());
  fmt::print("{:<{}} {:>9} {:<10} {:>19} {:>10} {:>13}\n", "name", name_width, "median", "unit",
             "95% interval", "call (us)", "1st call (s)");

  const InterruptGuard guard;
  int wrong = 0;
  for (const Benchmark& benchmark : benchmarks) {
    const Device device(device_for(benchmark, common.device));
    const measure::Result result = run_one(benchmark, device, common.seed);
    print_row(benchmark, result, name_width);
    report["results"].push_back(describe(benchmark, device, result));
    wrong += result.speed ? 0 : 1;
    if (caught_signal() != 0) break;
  }
  if (wrong > 0) report[kErrorKey] = fmt::format("{} of the benchmarks failed or gave wrong results", wrong);
  return report;
}

}  // namespace

Command bench_command() {
  const auto options = std::make_shared<BenchOptions>();
  return {.name = "bench",
          .summary = "Time the built-in models or your own, and check their results",
          .example = "warpfuse bench 'field/hash/*' --json hash.json",
          .options = {{"PATTERN", &options->patterns, "Shell-style patterns of names (default: all)"},
                      {"--list", &options->list, "Print the names, and run nothing"},
                      {"--config", &options->config, "Time this field config instead of the built-in models"},
                      method_option(&options->method),
                      {.names = "--n-inputs",
                       .target = &options->n_inputs,
                       .help = "Inputs of --config (default: 2)",
                       .at_most = INT32_MAX},
                      {.names = "--n-outputs",
                       .target = &options->n_outputs,
                       .help = "Outputs of --config (default: 3)",
                       .at_most = INT32_MAX}},
          .run = [options](const CommonOptions& common) { return run_benchmarks(*options, common); }};
}

}  // namespace warpfuse::cli
