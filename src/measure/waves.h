#pragma once

#include <cmath>
#include <cstdint>

namespace warpfuse::measure {

/// Equal pieces of work on a device that runs `at_once` of them at a time.
struct Waves {
  int64_t pieces;
  int64_t at_once;

  double count() const { return static_cast<double>(pieces) / static_cast<double>(at_once); }
  /// What they cost, since a part of a wave takes as long as a whole one.
  double whole() const { return std::ceil(count()); }
  double tail_share() const { return 1 - count() / whole(); }
};

}  // namespace warpfuse::measure
