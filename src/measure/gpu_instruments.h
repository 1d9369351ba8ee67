// All that measuring asks of a GPU.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "measure/timer.h"

namespace warpfuse::measure {

/// Times by the GPU's events, and reads its clock and sensors with each sample.
std::unique_ptr<Timer> make_gpu_timer(const Stream& stream);

/// Queues the reading of `zeros`, which are a whole number of MiB.
Call make_gpu_reader(const Stream& stream, std::span<uint64_t> zeros);

int64_t l2_bytes(const Device& device);

/// Its compiler, caches, limits and driver.
std::vector<Fact> gpu_facts(const Device& device);

/// Calls `call` a few times, and describes each kernel of ours that it launches, all but for the diagnosis.
std::vector<KernelReport> report_kernels(const Stream& stream, const Call& call);

}  // namespace warpfuse::measure
