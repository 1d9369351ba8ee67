#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace warpfuse {

/// The values of a kernel's parameters, such as its warps and tiles.
using Settings = std::map<std::string, int64_t>;

/// How to run one problem at about one size. `warpfuse tune` finds and stores these.
struct Tuning {
  /// Says all that decides the kernels, other than the device and the compiler.
  std::string problem;
  int64_t size = 0;
  Settings settings;

  bool operator==(const Tuning&) const = default;
};

}  // namespace warpfuse
