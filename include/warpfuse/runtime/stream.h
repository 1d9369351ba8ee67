#pragma once

#include <functional>
#include <memory>

#include "warpfuse/runtime/device.h"

namespace warpfuse {

/// A queue of work on one device. Work on a GPU runs later, in order; work on the CPU is done when its call
/// returns. One thread at a time may use a stream.
class Stream {
 public:
  explicit Stream(Device device);
  /// Queues on the caller's `CUstream` or `cudaStream_t`, which must outlive the result.
  static Stream borrow(Device device, void* native);

  const Device& device() const { return device_; }
  void* native() const { return native_.get(); }

  void synchronize() const;
  /// Calls `work`, waits for all it queued, and returns the seconds that the device spent on that.
  double time(const std::function<void()>& work) const;

 private:
  Stream(Device device, std::shared_ptr<void> native);

  Device device_;
  std::shared_ptr<void> native_;
};

/// A fixed sequence of work that replays with one launch.
class Graph {
 public:
  /// Records what `work` queues on `stream`, without running it. `work` must neither allocate nor wait, so
  /// run it once beforehand. What it refers to must outlive the graph: on the CPU, a replay calls it.
  Graph(const Stream& stream, std::function<void(const Stream&)> work);

  void replay(const Stream& stream) const;

 private:
  std::function<void(const Stream&)> work_;
  std::shared_ptr<void> executable_;
};

}  // namespace warpfuse
