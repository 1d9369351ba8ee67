#include "go/net/cpu/team.h"

#include <hwy/cache_control.h>

#include <thread>

namespace warpfuse::go {

void Team::wait_until_done(int64_t tasks) const {
  // A task takes microseconds, far less than sleeping would. If the wait is longer, the member that has the
  // task may need this core.
  constexpr int64_t kSpins = 256;
  for (int64_t tries = 0; done_.load(std::memory_order_acquire) < tasks; ++tries) {
    if (tries < kSpins) {
      hwy::Pause();
    } else {
      std::this_thread::yield();
    }
  }
}

}  // namespace warpfuse::go
