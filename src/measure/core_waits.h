#pragma once

#include <optional>

namespace warpfuse::measure {

/// How much of the time that this process's threads were ready to run, Linux had no core for them. It is to a
/// CPU what throttling is to a GPU.
class CoreWaits {
 public:
  /// Since the last call. None the first time, and where the system does not say.
  std::optional<double> share_since_last();

 private:
  struct Totals {
    double ran_ns = 0;
    double waited_ns = 0;
  };

  static Totals read_totals();

  std::optional<Totals> last_;
};

}  // namespace warpfuse::measure
