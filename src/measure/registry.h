#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "measure/aggregate.h"
#include "measure/benchmark.h"
#include "measure/name_parts.h"

namespace warpfuse::measure {

class Registry {
 public:
  /// Benchmarks too many to list. Gives the one of that name, or nothing if the name is not of its kind, and
  /// throws ConfigError if it is but is malformed.
  using Family = std::function<std::optional<Benchmark>(const std::string& name)>;

  void add(Benchmark benchmark) { benchmarks_.push_back(std::move(benchmark)); }
  void add_aggregate(Aggregate aggregate) { aggregates_.push_back(std::move(aggregate)); }
  void add_family(Family family) { families_.push_back(std::move(family)); }

  /// The benchmarks whose names match any of the shell-style `patterns`, in which `*` also matches `/`, and
  /// the members of the aggregates that match; with no pattern, all that are listed. A pattern that matches
  /// nothing as it stands may be a name in a family. If not, but it ends in a code path, it moves the GPU
  /// benchmarks that the rest of it matches onto that path. Throws ConfigError if a pattern still matches
  /// nothing.
  std::vector<Benchmark> select(const std::vector<std::string>& patterns) const;
  std::vector<Aggregate> select_aggregates(const std::vector<std::string>& patterns) const;

 private:
  struct Matches {
    std::vector<Benchmark> benchmarks;
    std::vector<Aggregate> aggregates;
  };

  Matches matching(const std::string& pattern) const;
  Matches matching_any(const std::vector<std::string>& patterns) const;
  std::optional<Benchmark> in_a_family(const std::string& name) const;

  std::vector<Benchmark> benchmarks_;
  std::vector<Aggregate> aggregates_;
  std::vector<Family> families_;
};

}  // namespace warpfuse::measure
