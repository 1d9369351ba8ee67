#include "measure/core_waits.h"

#include <filesystem>
#include <fstream>
#include <utility>

namespace warpfuse::measure {

CoreWaits::Totals CoreWaits::read_totals() {
  Totals totals;
  std::error_code no_such_folder;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", no_such_folder)) {
    Totals own;
    std::ifstream(thread.path() / "schedstat") >> own.ran_ns >> own.waited_ns;
    totals.ran_ns += own.ran_ns;
    totals.waited_ns += own.waited_ns;
  }
  return totals;
}

std::optional<double> CoreWaits::share_since_last() {
  const Totals now = read_totals();
  const Totals then = std::exchange(last_, now).value_or(now);
  const double ran_ns = now.ran_ns - then.ran_ns;
  const double waited_ns = now.waited_ns - then.waited_ns;
  // A thread that ends takes its totals with it.
  if (ran_ns <= 0 || waited_ns < 0) return std::nullopt;
  return waited_ns / (ran_ns + waited_ns);
}

}  // namespace warpfuse::measure
