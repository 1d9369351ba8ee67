// What a device does for a Network. It queues its work on the stream that it was made with.
#pragma once

#include <cstring>

#include "spike/engine/layout.h"
#include "spike/equations/steps.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::spike {

class Backend {
 public:
  virtual ~Backend() = default;

  /// No step of the list reads or writes what another writes, so they may run at once.
  virtual void run(std::span<const Step> steps, const Job& job) = 0;
  /// From `clock` on, within one phase. The result does not depend on how cycles are divided into calls.
  virtual void run_cycles(const Clock& clock, int count) = 0;

  /// Queues a copy to the device. The host may change `from` as soon as this returns.
  virtual void send(void* to, std::span<const std::byte> from) { std::memcpy(to, from.data(), from.size()); }
  /// Memory that steps can write to, and that the host can read once they are done.
  virtual std::shared_ptr<float> allocate_outbox(int64_t size) {
    const auto values = std::make_shared<std::vector<float>>(size);
    return {values, values->data()};
  }
};

/// The layout and the memory of the view outlive the result.
std::unique_ptr<Backend> make_cpu_backend(const Stream& stream, const Layout& layout, const View& view);
std::unique_ptr<Backend> make_gpu_backend(const Stream& stream, const Layout& layout, const View& view);

}  // namespace warpfuse::spike
