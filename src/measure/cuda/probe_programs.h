#pragma once

#include <span>
#include <string>
#include <utility>

#include "measure/cuda/probes.h"
#include "runtime/cuda/gpu.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::measure {

std::span<const cuda::SourceFile> kernel_files();

/// A kernel of probes.cu.
inline cuda::Program probe_program(std::string kernel) {
  return {
      .name = std::move(kernel), .text = "#include \"measure/cuda/probes.cu\"\n", .files = kernel_files()};
}

/// Finds the clock that the SMs really run at. NVML's figure can be many milliseconds old.
class CycleCounter {
 public:
  explicit CycleCounter(const Device& device)
      : kernel_(device.gpu().load(probe_program("count_cycles"))), span_(device, 1, "a count of cycles") {}

  void queue(const Stream& stream, long long ns) const { kernel_.launch(stream, 1, 1, ns, span_.data()); }
  /// Waits for the stream.
  double mhz(const Stream& stream) const {
    const ClockSpan span = span_.download(stream).front();
    return 1e3 * static_cast<double>(span.cycles) / static_cast<double>(span.nanoseconds);
  }

 private:
  cuda::Kernel kernel_;
  Buffer<ClockSpan> span_;
};

}  // namespace warpfuse::measure
