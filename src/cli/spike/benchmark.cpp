#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/spike/setup.h"
#include "cli/terminal.h"
#include "runtime/cpu.h"
#include "spike/bench/timing.h"

namespace warpfuse::cli {
namespace {

struct SpikeBenchmarkFlags {
  SetupFlags setup{.model = "choose"};
  int64_t patterns = 64;
  std::string ndata = "1,2,4,8,16,32,64,128,256";
  std::string thread_counts;
};

std::set<int> listed_numbers(std::string_view flag, const std::string& list, int most) {
  std::set<int> numbers;
  for (const std::string& word : split(list.empty() ? "," : list, ',')) {
    const int64_t number = whole_number(word).value_or(0);
    if (number < 1 || number > most)
      throw UsageError(
          fmt::format("{} takes a list such as 1,2,4, from 1 to {}, not '{}'", flag, most, list));
    numbers.insert(static_cast<int>(number));
  }
  return numbers;
}

std::set<int> thread_counts(const SpikeBenchmarkFlags& flags, const CommonOptions& common) {
  if (!flags.thread_counts.empty()) return listed_numbers("--thread-counts", flags.thread_counts, 1024);
  const int most = common.device.threads > 0 ? common.device.threads : std::min(8, cpu::available_threads());
  std::set<int> counts = {most};
  for (int count = 1; count < most; count *= 2) counts.insert(count);
  return counts;
}

/// "auto" compares the CPU with a GPU, if there is one.
std::vector<Device> compared_devices(const SpikeBenchmarkFlags& flags, const CommonOptions& common) {
  const std::set<int> counts = thread_counts(flags, common);
  const Device chosen = open_device(common);
  std::vector<Device> devices;
  if (!common.device.device.starts_with("cuda")) {
    for (const int threads : counts) devices.emplace_back(DeviceOptions{"cpu", threads});
  }
  if (chosen.is_gpu()) devices.push_back(chosen);
  return devices;
}

std::string column_heading(const Device& device) {
  return device.is_gpu() ? "GPU"
                         : fmt::format("{} thread{}", device.threads(), device.threads() == 1 ? "" : "s");
}

/// Short timings are repeated, and their mean taken.
double seconds_for_patterns(const Device& device, const spike::Setup& setup, int64_t patterns) {
  constexpr double kLeastSeconds = 0.5;
  spike::Trainer trainer(device, setup);
  warm_up(trainer);
  const int64_t trials = (patterns + setup.ndata - 1) / setup.ndata;
  int64_t timed_patterns = 0;
  double seconds = 0;
  for (; seconds < kLeastSeconds; timed_patterns += trials * setup.ndata)
    seconds += time_trials(trainer, trials);
  return seconds * patterns / timed_patterns;
}

/// Seconds by NData, and then by device.
using SecondsTable = std::map<int, std::vector<double>>;

void print_headings(std::string_view title, const std::vector<Device>& devices) {
  print_result("{}\nNData", title);
  for (const Device& device : devices) print_result("{:>12}", column_heading(device));
  print_result("\n");
}

void print_speedups(const std::string& title, const std::vector<Device>& devices, const SecondsTable& table,
                    const std::function<double(int ndata, size_t column)>& baseline) {
  print_headings("\n" + title, devices);
  for (const auto& [ndata, row] : table) {
    print_result("{:>5}", ndata);
    for (size_t column = 0; column < row.size(); ++column)
      print_result("{:>11.2f}x", baseline(ndata, column) / row[column]);
    print_result("\n");
  }
}

Results benchmark_spikes(const SpikeBenchmarkFlags& flags, const CommonOptions& common) {
  refuse_mpirun("benchmark");
  const std::set<int> all_ndata = listed_numbers("--ndata", flags.ndata, spike::kMaxData);
  spike::Setup setup = flags.setup.load(common.seed, print_warning);
  setup.warn = nullptr;  // or each timing would repeat them
  const std::vector<Device> devices = compared_devices(flags, common);
  if (!setup.weights) setup.weights = initial_weights(setup.model, setup.seed);

  print_result("{}\n", size_of(setup.model, *setup.weights));
  if (!devices.front().is_gpu()) print_result("CPU: {}\n", devices.front().name());
  if (devices.back().is_gpu()) print_result("GPU: {}\n", devices.back().name());
  print_headings(
      fmt::format("\nSeconds for {0} trials in all, with learning, shared among NData agents. Where "
                  "NData exceeds {0}\nor does not divide it, every agent still runs, and the time is "
                  "scaled to {0} trials.",
                  flags.patterns),
      devices);
  const InterruptGuard guard;
  SecondsTable table;
  Results rows = Results::array();
  ProgressBar bar(std::ssize(all_ndata) * std::ssize(devices), "timings");
  for (const int ndata : all_ndata) {
    setup.ndata = ndata;
    std::string line = fmt::format("{:>5}", ndata);

    for (const Device& device : devices) {
      if (caught_signal() != 0) break;
      std::vector<double>& row = table[ndata];
      bar.show(std::ssize(rows), fmt::format("NData {}, {}", ndata, column_heading(device)));
      const double seconds = row.emplace_back(seconds_for_patterns(device, setup, flags.patterns));
      line += fmt::format("{:>#12.4g}", seconds);
      rows.push_back({{"ndata", ndata},
                      {"device", device.id()},
                      {"threads", device.is_gpu() ? Results() : Results(device.threads())},
                      {"seconds", seconds},
                      {"speedup_over_first_ndata", table.begin()->second[row.size() - 1] / seconds},
                      {"speedup_over_first_device", row.front() / seconds}});
    }

    if (table.contains(ndata)) print_result("{}\n", line);
  }

  if (table.size() > 1) {
    print_speedups(fmt::format("Speed-up over NData {}", table.begin()->first), devices, table,
                   [&](int /*ndata*/, size_t column) { return table.begin()->second[column]; });
  }
  if (devices.size() > 1) {
    print_speedups("Speed-up over " + column_heading(devices.front()), devices, table,
                   [&](int ndata, size_t /*column*/) { return table.at(ndata).front(); });
  }
  return {{"device", devices.back().description()},
          {"model", setup.model.name},
          {"trials", flags.patterns},
          {"rows", rows}};
}

}  // namespace

Command spike_benchmark_command() {
  const auto flags = std::make_shared<SpikeBenchmarkFlags>();
  return {
      .name = "benchmark",
      .summary = "Time 64 learning trials by NData, by threads and by device",
      .example = "warpfuse spike benchmark --ndata 1,4,16 --thread-counts 1,8",
      .options = {flags->setup.model_option(/*is_required=*/false),
                  {.names = "--trials",
                   .target = &flags->patterns,
                   .help = "In all, shared among NData agents (default: 64)",
                   .at_most = INT32_MAX},
                  {"--ndata", &flags->ndata, "Values of NData, with commas (default: 1, 2, 4 and on to 256)"},
                  {"--thread-counts", &flags->thread_counts,
                   "For the CPU, with commas (default: 1, 2, 4 and on to --threads, or else to 8)"}},
      .run = [flags](const CommonOptions& common) { return benchmark_spikes(*flags, common); }};
}

}  // namespace warpfuse::cli
