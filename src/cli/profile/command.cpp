#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/jobs.h"
#include "cli/output.h"
#include "cli/profile/csv_file.h"
#include "cli/profile/problem_flags.h"
#include "cli/profile/profiler.h"
#include "cli/profile/value_lists.h"
#include "cli/terminal.h"
#include "cli/timing_flags.h"
#include "measure/conditions.h"
#include "measure/run_table.h"

namespace warpfuse::cli {
namespace {

constexpr int64_t kMaxIterations = 1'000'000'000;
constexpr int64_t kMaxDurationMs = 3'600'000;

struct ProfileOptions {
  ProblemFlags problems;
  KernelFlags kernels;
  Profiler::Choices choices;
  bool enumerates = false;
  std::string providers;
  /// Only so that scripts may give them.
  std::string verification_providers;
  std::optional<int64_t> warm_up_iterations;
  int64_t iterations = 0;
  int64_t duration_ms = 200;
  std::string tags;
  std::filesystem::path output;
  bool appends = false;
};

void choose_providers(Profiler::Choices& choices, const std::string& text, const std::string& operation) {
  if (text.empty()) return;
  choices.times_ours = choices.times_opponent = false;
  for (const std::string& word : words_in("providers", text)) {
    // Scripts ask for a profiler's own kernels as "cutlass".
    if (word == kOurProvider || word == "cutlass") {
      choices.times_ours = true;
    } else if (word == "cublas" || word == "cudnn") {
      choices.times_opponent = choices.times_opponent || (word == "cublas") == (operation == "gemm");
    } else {
      throw UsageError(
          fmt::format("--providers may list warpfuse (or cutlass), cublas and cudnn, not '{}'", word));
    }
  }
  if (!choices.times_ours && !choices.times_opponent)
    throw UsageError(fmt::format("--providers={} has no {}", text, operation));
}

void check_combination(const ProfileOptions& options, const Device& device) {
  const Profiler::Choices& choices = options.choices;
  if (choices.tunes && (!options.kernels.empty() || !choices.verifies || !choices.times_ours))
    throw UsageError(
        "--tune chooses among all our kernels and verifies them; leave out the flags that say otherwise");
  if (device.is_gpu()) return;
  options.kernels.check_for_cpu();
  if (choices.tunes) throw UsageError("--tune needs a GPU; products on the CPU have nothing to tune");
  if (!choices.times_ours) throw UsageError(fmt::format("--providers={} needs a GPU", options.providers));
}

std::optional<ProfileCsv> prepare_csv(const ProfileOptions& options, const CommonOptions& common,
                                      const std::string& operation, const std::vector<Fact>& tags) {
  if (options.output.empty()) {
    if (options.appends) throw UsageError("--append needs --output");
    return std::nullopt;
  }
  ProfileCsv csv(options.output.string(), operation, tags, options.appends);
  check_outputs({csv.path(), common.json});
  return csv;
}

Results enumerate(const Device& device, const KernelFlags& kernels, const std::vector<linalg::Case>& cases) {
  Results all = Results::array();
  for (const linalg::Case& subject : cases) {
    const linalg::Problem problem = problem_of(subject);
    std::vector<std::string> names;
    if (device.is_gpu()) {
      names = kernel_names(device, problem, kernels.select(device, problem, /*listing=*/true));
      names.erase(std::unique(names.begin(), names.end()), names.end());
    } else {
      names = {make_plan(device, problem)->name()};
    }
    print_result("{}\n", name_of(subject));
    for (const std::string& name : names) print_result("  {}\n", name);
    all.push_back({{"name", name_of(subject)}, {"kernels", names}});
  }
  return {{"problems", all}};
}

void print_line(const auto&... cells) { print_result("  {:<52} {:>6} {:>10} {:>8}  {:<12}{}\n", cells...); }

void print(const ProfileRow& row) {
  const measure::Result& result = row.result;
  const auto number = [](const char* format, double value) {
    return value > 0 ? fmt::format(fmt::runtime(format), value) : "";
  };
  std::string remarks;
  if (const auto& opponent = result.opponent; opponent && opponent->ratio) {
    remarks = fmt::format("  {}; {} {:.2f} us, {:.4g} TFLOP/s", to_string(*opponent->ratio), opponent->name,
                          opponent->call_us, opponent->tflops);
  }
  if (const std::string notes = caveats(result); !notes.empty())
    remarks += fmt::format("  [{}]", measure::printable(notes));
  print_line(result.variant.empty() ? result.kernel : result.variant, number("{:.2f}", row.waves),
             number("{:.2f}", result.call_us), number("{:.4g}", result.tflops.value_or(0)), row.disposition(),
             remarks);
}

Results report_of(measure::Run run, const std::vector<ProfileRow>& rows) {
  for (const ProfileRow& row : rows) run.results.push_back(row.result);
  Results report = results_of(run);
  for (size_t i = 0; i < rows.size(); ++i) {
    Results& result = report["results"][i];
    result.update({{"provider", rows[i].provider}, {"disposition", rows[i].disposition()}});
    if (rows[i].waves > 0) result["waves"] = rows[i].waves;
    for (const auto& [flag, value] : flags_of(rows[i].subject)) result["arguments"][flag] = value;
  }
  if (const auto failures = std::ranges::count(run.results, std::optional(false), &measure::Result::verified);
      failures > 0)
    report[kErrorKey] = fmt::format("{} of the kernels failed or gave wrong results", failures);
  return report;
}

Results profile(ProfileOptions& options, const CommonOptions& common) {
  const std::vector<linalg::Case> cases = options.problems.cases();
  const std::string operation = operation_of(cases.front());
  options.kernels.parse();
  choose_providers(options.choices, options.providers, operation);
  measure::Run run{.tags = tags_in(split(options.tags, ','), ':', "--tags")};
  const std::optional<ProfileCsv> csv = prepare_csv(options, common, operation, run.tags);
  const Device device = open_device(common);
  check_combination(options, device);
  if (options.enumerates) return enumerate(device, options.kernels, cases);

  run.environment = measure::environment_of(device);
  if (options.choices.times_opponent)
    add_opponent_version(run.environment, {"", linalg::Trial(cases.front()).benchmark(""), device});
  Profiler profiler(device,
                    {.seconds = static_cast<double>(options.duration_ms) / 1e3,
                     .seed = common.seed,
                     .is_interrupted = [] { return caught_signal() != 0; },
                     .timed_calls = options.iterations > 0 ? std::optional(options.iterations) : std::nullopt,
                     .warm_up_calls = options.warm_up_iterations},
                    options.kernels, options.choices);
  const InterruptGuard guard;
  std::vector<ProfileRow> rows;
  print_line("kernel", "waves", "us", "TFLOP/s", "disposition",
             device.is_gpu() && options.choices.times_ours && options.choices.times_opponent
                 ? "  ratio (99% interval)"
                 : "");
  ProgressBar bar(std::ssize(cases), "problems");
  for (int64_t i = 0; i < std::ssize(cases) && caught_signal() == 0; ++i) {
    print_result("{}\n", name_of(cases[i]));
    bar.show(i);
    profiler.profile(i + 1, cases[i], [&](ProfileRow row) { print(rows.emplace_back(std::move(row))); });
  }
  if (csv) csv->write(rows);
  return report_of(std::move(run), rows);
}

std::vector<Option> options_of(ProfileOptions& options) {
  Profiler::Choices& choices = options.choices;
  return joined(
      {options.problems.options(),
       options.kernels.options(),
       {{"--mode",
         Choice{{"profile", [&] { options.enumerates = false; }},
                {"enumerate", [&] { options.enumerates = true; }}},
         "With enumerate, list the kernels and run nothing"},
        {"--providers", &options.providers, "What to time, of warpfuse, cublas and cudnn (default: all)"},
        {.names = "--warmup-iterations",
         .target = &options.warm_up_iterations,
         .help = "Calls before the timing (default: until times and clocks settle)",
         .at_least = 0,
         .at_most = kMaxIterations},
        {.names = "--profiling-iterations",
         .target = &options.iterations,
         .help = "Time at least so many calls (default: 0, to go by the duration)",
         .at_least = 0,
         .at_most = kMaxIterations},
        {.names = "--profiling-duration",
         .target = &options.duration_ms,
         .help = fmt::format("Roughly the most milliseconds to time each kernel for (default: {})",
                             options.duration_ms),
         .at_most = kMaxDurationMs},
        cache_option(&choices.cache),
        {"--verification-enabled", &choices.verifies, "With =false, check no results"},
        {"--verification-providers", &options.verification_providers,
         "Has no effect: results are always held against float64"},
        {"--tune", &choices.tunes, "First tune each problem, and store that for the library to use"},
        {"--tags", &options.tags, "KEY:VALUE,... to put before the other columns"},
        {"-o,--output", &options.output,
         "Also write OUTPUT.gemm.csv or OUTPUT.conv2d.csv, with cutlass_profiler's columns"},
        {"--append", &options.appends, "Add to that file, if it is there"}}});
}

}  // namespace

Command profile_command() {
  const auto options = std::make_shared<ProfileOptions>();
  return {
      .name = "profile",
      .summary =
          "Time matrix products and convolutions against cuBLAS and cuDNN, with cutlass_profiler's flags",
      .example =
          "warpfuse profile --m=3072 --n=2048 --k=256:1024:256 --A=f16:row --B=f16:column --output=report",
      .options = options_of(*options),
      .run = [options](const CommonOptions& common) { return profile(*options, common); }};
}

}  // namespace warpfuse::cli
