#pragma once

#include <cstdint>

#include "measure/timer.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::measure {

/// Reads far more than the device's caches hold, which leaves nothing else in them. Writing would leave dirty
/// lines, for the next call to pay for.
class CacheSweep {
 public:
  /// Reads at least `least_bytes`.
  explicit CacheSweep(const Stream& stream, int64_t least_bytes = 0);

  int64_t bytes() const { return data_.size() * int64_t{sizeof(uint64_t)}; }
  /// Queues it.
  void run() const { read_(); }

 private:
  Buffer<uint64_t> data_;
  Call read_;
};

}  // namespace warpfuse::measure
