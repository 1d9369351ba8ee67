#include "cli/selection.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/method_option.h"
#include "cli/terminal.h"
#include "field/bench/spread.h"
#include "go/bench/network_benchmarks.h"
#include "go/bench/rules_benchmarks.h"
#include "go/bench/search_benchmarks.h"
#include "linalg/bench/benchmarks.h"
#include "spike/bench/benchmarks.h"
#include "texture/bench/benchmarks.h"

namespace warpfuse::cli {
namespace {

// A benchmark keeps eight batches, on the host as well as on the device.
constexpr int64_t kMaxBatch = 1 << 24;

/// The probe of 16-bit tensor cores is one of the fields' kernels, which are above `linalg`.
measure::Demand half_tensor_cores() {
  return field::field_benchmark("field", field::standard_models().front(), /*is_training=*/false, 1)
      .arithmetic;
}

}  // namespace

std::vector<Option> Selection::options(const std::string& pattern_help, std::vector<Option> own) {
  const auto names = [this] {
    load();
    Words all;
    for (const measure::Benchmark& benchmark : benchmarks()) all.push_back(benchmark.name);
    return all;
  };
  own.insert(own.begin(), suggesting({"PATTERN", &patterns, pattern_help}, names));
  own.insert(own.end(),
             {folder_option("--data", &data,
                            "A folder whose texture/SET/Manifest.json are the texture benchmarks' materials"),
              {"-c,--config", &config, "A field config, in place of the built-in models"},
              {.names = "--n-inputs",
               .target = &n_inputs,
               .help = "Inputs of --config (default: 2)",
               .at_most = INT32_MAX},
              {.names = "--n-outputs",
               .target = &n_outputs,
               .help = "Outputs of --config (default: 3)",
               .at_most = INT32_MAX},
              method_option(&method)});
  return own;
}

Option Selection::batch_option(std::string help) {
  return {.names = "--batch", .target = &batch, .help = std::move(help), .at_most = kMaxBatch};
}

void Selection::load() {
  if (!config.empty()) {
    models_ = {{config.stem().string(), field::load_config(config, print_warning),
                static_cast<int>(n_inputs.value_or(2)), static_cast<int>(n_outputs.value_or(3))}};
    return;
  }
  if (n_inputs || n_outputs) throw UsageError("--n-inputs and --n-outputs need --config");
  models_ = field::standard_models();
  if (!batch) spread_ = field::spread_models();
}

measure::Registry Selection::registry(field::Method chosen_method) const {
  const auto with_method = [&](std::vector<field::NamedModel> models) {
    for (field::NamedModel& model : models) model.method = chosen_method;
    return models;
  };
  measure::Registry registry;
  for (const field::NamedModel& model : with_method(models_)) {
    batch ? field::register_benchmarks(registry, model, *batch) : field::register_benchmarks(registry, model);
  }
  field::register_spread(registry, with_method(spread_));
  if (!config.empty() || batch) return registry;
  linalg::register_benchmarks(registry, half_tensor_cores());
  texture::register_benchmarks(registry, data);
  go::register_rules_benchmarks(registry);
  go::register_network_benchmarks(registry);
  go::register_search_benchmarks(registry);
  spike::register_benchmarks(registry);
  return registry;
}

std::vector<measure::Benchmark> Selection::benchmarks(std::optional<field::Method> other_method) const {
  return registry(other_method.value_or(method)).select(patterns);
}

std::vector<measure::Aggregate> Selection::aggregates() const {
  return registry(method).select_aggregates(patterns);
}

std::vector<field::NamedModel> Selection::models() const {
  const std::vector<measure::Benchmark> selected = benchmarks();
  std::vector<field::NamedModel> used;
  for (const auto& [group, models] : {std::pair{"field", &models_}, {"spread", &spread_}}) {
    for (const field::NamedModel& model : *models) {
      const std::string prefix = fmt::format("{}/{}/", group, model.name);
      const auto runs_it = [&](const measure::Benchmark& benchmark) {
        return benchmark.name.starts_with(prefix);
      };
      if (std::ranges::any_of(selected, runs_it)) used.push_back(model);
    }
  }
  return used;
}

}  // namespace warpfuse::cli
