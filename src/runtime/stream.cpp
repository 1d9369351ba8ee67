#include "warpfuse/runtime/stream.h"

#include <utility>

#include "base/stopwatch.h"
#include "runtime/cuda/event.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse {
namespace {

using cuda::check;
using cuda::driver;
using cuda::Handle;
using cuda::own;
using Scope = cuda::Gpu::Scope;

}  // namespace

Stream::Stream(Device device, std::shared_ptr<void> native)
    : device_(std::move(device)), native_(std::move(native)) {}

Stream::Stream(Device device) : device_(std::move(device)) {
  if (!device_.is_gpu()) return;
  const Scope scope(device_.gpu());
  Handle stream = nullptr;
  check(driver().create_stream(&stream, cuda::kNonBlockingStream), "creating a stream");
  native_ = own(device_, stream, driver().destroy_stream);
}

Stream Stream::borrow(Device device, void* native) {
  return {std::move(device), std::shared_ptr<void>(native, [](void* /*not_ours*/) {})};
}

void Stream::synchronize() const {
  if (!device_.is_gpu()) return;
  const Scope scope(device_.gpu());
  check(driver().synchronize_stream(native()), "running queued work");
}

double Stream::time(const std::function<void()>& work) const {
  if (!device_.is_gpu()) {
    const Stopwatch stopwatch;
    work();
    return stopwatch.seconds();
  }
  const cuda::Event start(device_);
  const cuda::Event stop(device_);
  start.record(*this);
  work();
  stop.record(*this);
  synchronize();
  return stop.seconds_since(start);
}

Graph::Graph(const Stream& stream, std::function<void(const Stream&)> work) : work_(std::move(work)) {
  const Device& device = stream.device();
  if (!device.is_gpu()) return;
  const Scope scope(device.gpu());
  Handle recorded = nullptr;
  check(driver().begin_capture(stream.native(), cuda::kCaptureThisThread), "starting to record a graph");
  try {
    work_(stream);
  } catch (...) {
    // Left recording, the stream would be of no further use.
    if (driver().end_capture(stream.native(), &recorded) == cuda::kSuccess) driver().destroy_graph(recorded);
    throw;
  }
  check(driver().end_capture(stream.native(), &recorded), "recording a graph");
  const std::shared_ptr<void> owner = own(device, recorded, driver().destroy_graph);
  Handle executable = nullptr;
  check(driver().instantiate_graph(&executable, recorded, 0), "preparing a graph");
  executable_ = own(device, executable, driver().destroy_executable_graph);
}

void Graph::replay(const Stream& stream) const {
  if (!executable_) return work_(stream);
  const Scope scope(stream.device().gpu());
  check(driver().launch_graph(executable_.get(), stream.native()), "launching a graph");
}

}  // namespace warpfuse
