// The benchmarks that a command's patterns, or its config, stand for.
#pragma once

#include "cli/command.h"
#include "field/bench/benchmarks.h"

namespace warpfuse::cli {

struct Selection {
  /// PATTERN, the command's `own` options, and then those for a config.
  std::vector<Option> options(const std::string& pattern_help, std::vector<Option> own);
  Option batch_option(std::string help);

  /// Reads the config, if there is one. Comes before the rest.
  void load();
  /// With another method, the list is the same in all else.
  std::vector<measure::Benchmark> benchmarks(std::optional<field::Method> other_method = {}) const;
  /// Their members are among the benchmarks.
  std::vector<measure::Aggregate> aggregates() const;
  /// Those that the benchmarks run.
  std::vector<field::NamedModel> models() const;

  std::vector<std::string> patterns;
  std::filesystem::path config;
  std::filesystem::path data;
  std::optional<int64_t> n_inputs;
  std::optional<int64_t> n_outputs;
  std::optional<int64_t> batch;
  field::Method method = field::Method::kAuto;

 private:
  measure::Registry registry(field::Method chosen_method) const;

  std::vector<field::NamedModel> models_;
  std::vector<field::NamedModel> spread_;
};

}  // namespace warpfuse::cli
