#include "runtime/cuda/event.h"

#include "runtime/cuda/gpu.h"

namespace warpfuse::cuda {

std::shared_ptr<void> own(const Device& device, Handle handle, Result (*destroy)(Handle)) {
  return {handle, [device, destroy](Handle owned) {
            const Gpu::Scope scope(device.gpu());
            destroy(owned);
          }};
}

Event::Event(const Device& device) : gpu_(&device.gpu()) {
  const Gpu::Scope scope(*gpu_);
  Handle event = nullptr;
  check(driver().create_event(&event, 0), "creating an event");
  handle_ = own(device, event, driver().destroy_event);
}

void Event::record(const Stream& stream) const {
  const Gpu::Scope scope(*gpu_);
  check(driver().record_event(handle_.get(), stream.native()), "marking a time");
}

double Event::seconds_since(const Event& earlier) const {
  const Gpu::Scope scope(*gpu_);
  float elapsed_ms = 0;
  check(driver().get_elapsed_ms(&elapsed_ms, earlier.handle_.get(), handle_.get()), "reading a timer");
  return elapsed_ms / 1e3;
}

}  // namespace warpfuse::cuda
