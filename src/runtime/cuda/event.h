#pragma once

#include <memory>

#include "runtime/cuda/driver.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::cuda {

/// Gives a stream, event or graph an owner. That holds on to the device, so that a handle never outlives its
/// context.
std::shared_ptr<void> own(const Device& device, Handle handle, Result (*destroy)(Handle));

/// Notes the time at which a GPU reaches a place in a stream.
class Event {
 public:
  explicit Event(const Device& device);

  void record(const Stream& stream) const;
  /// The GPU must have passed both.
  double seconds_since(const Event& earlier) const;

 private:
  const Gpu* gpu_;
  std::shared_ptr<void> handle_;
};

}  // namespace warpfuse::cuda
