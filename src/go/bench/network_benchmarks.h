#pragma once

#include <optional>
#include <string>

#include "measure/registry.h"

namespace warpfuse::go {

/// What go/NET/net/BATCH[/SIDExSIDE][/overlapped] says.
struct NetworkCase {
  std::string net;
  int batch;
  int side;
  /// Two evaluators take turns, so that each batch starts before the last is finished.
  bool overlaps;
};

/// Nothing for another kind of name. Throws ConfigError if it is of this kind, but past a limit.
std::optional<NetworkCase> network_case_named(const std::string& name);

void register_network_benchmarks(measure::Registry& registry);

}  // namespace warpfuse::go
