// Runs the jobs of formulas/picture.h or formulas/samples.h on any device.
#pragma once

#include <algorithm>

#include "field/formulas/picture.h"
#include "field/formulas/samples.h"
#include "runtime/cpu.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::field {

/// Rows that a CPU thread takes at a time.
inline constexpr int64_t kBlockRows = 2048;

template <class Work>
void for_each_row(const Device& device, int64_t count, const Work& work) {
  cpu::parallel_for(device.threads(), ceil_div(count, kBlockRows), [&](int64_t block, int /*worker*/) {
    const int64_t end = std::min(count, (block + 1) * kBlockRows);
    for (int64_t row = block * kBlockRows; row < end; ++row) work(row);
  });
}

template <class Job>
using JobRunner = std::function<void(const Stream&, const Job&)>;

template <class Job>
JobRunner<Job> make_cuda_runner(const Device& device);

template <class Job>
JobRunner<Job> make_runner(const Device& device) {
  if (device.is_gpu()) return make_cuda_runner<Job>(device);
  return [](const Stream& stream, const Job& job) { for_each_row(stream.device(), job.count, job); };
}

}  // namespace warpfuse::field
