#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/cuda/event.h"
#include "runtime/cuda/occupancy.h"

namespace warpfuse::cuda {

/// What a launch is for, as far as its caller says.
struct KernelWork {
  /// Without padding.
  double flops = 0;
  /// The least that it can move to and from global memory.
  double bytes = 0;
  /// If blocks stay and loop: the turns of that loop, in all blocks together.
  int64_t pieces = 0;
};

struct Launch {
  std::string kernel;
  int64_t blocks;
  int threads;
  Resources resources;
  KernelWork work;
  Event start;
  Event stop;
};

/// While one lives, this thread's launches are written down and timed. They then no longer overlap.
class LaunchLog {
 public:
  LaunchLog();
  LaunchLog(const LaunchLog&) = delete;
  LaunchLog& operator=(const LaunchLog&) = delete;
  ~LaunchLog();

  /// Null if there is none.
  static LaunchLog* of_this_thread();

  std::vector<Launch> launches;
  KernelWork next_work;

 private:
  LaunchLog* outer_;
};

}  // namespace warpfuse::cuda
