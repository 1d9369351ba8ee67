#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "measure/benchmark.h"

namespace warpfuse::measure {

/// "cpu", "sm_XX" or, if the name's last component is neither, empty.
std::string_view code_path(std::string_view name);

class Registry {
 public:
  void add(Benchmark benchmark) { benchmarks_.push_back(std::move(benchmark)); }

  /// The benchmarks whose names match any of the shell-style `patterns`, in which `*` also matches `/`; with
  /// no pattern, all. A pattern that matches nothing as it stands, but ends in a code path, moves the GPU
  /// benchmarks that the rest of it matches onto that path. Throws ConfigError if a pattern still matches
  /// nothing.
  std::vector<Benchmark> select(const std::vector<std::string>& patterns) const;

 private:
  std::vector<Benchmark> matching(const std::string& pattern) const;

  std::vector<Benchmark> benchmarks_;
};

}  // namespace warpfuse::measure
