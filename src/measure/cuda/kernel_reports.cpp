#include <algorithm>

#include "measure/cuda/probe_programs.h"
#include "measure/gpu_instruments.h"
#include "measure/statistics.h"
#include "measure/waves.h"
#include "runtime/cuda/launch_log.h"
#include "warpfuse/base/portable.h"

namespace warpfuse::measure {
namespace {

constexpr int kCalls = 9;
// Lets the host queue a call and its events before the GPU starts on them, so that it never waits in between.
constexpr long long kHeadStartNs = 500'000;

KernelReport describe(const cuda::Launch& launch, const cuda::GpuInfo& gpu, double seconds) {
  // The GPU's own limits count, whatever code path it runs.
  const cuda::Occupancy occupancy = cuda::occupancy_of(gpu.arch, launch.resources, launch.threads);
  const bool loops = launch.work.pieces > launch.blocks;
  const int64_t room = int64_t{gpu.sm_count} * occupancy.blocks_per_sm;
  // Blocks that loop are launched no more than a few to an SM, which may be fewer than would fit.
  const int64_t blocks_per_sm =
      loops ? std::min<int64_t>(occupancy.blocks_per_sm, ceil_div<int64_t>(launch.blocks, gpu.sm_count))
            : occupancy.blocks_per_sm;
  const Waves waves =
      loops ? Waves{launch.work.pieces, gpu.sm_count * blocks_per_sm} : Waves{launch.blocks, room};
  return {.name = launch.kernel,
          .us = seconds * 1e6,
          .blocks = launch.blocks,
          .threads = launch.threads,
          .registers = launch.resources.registers,
          .shared_bytes = launch.resources.shared_bytes,
          .spilled_bytes = launch.resources.spilled_bytes,
          .serializes_wgmma = launch.resources.serializes_wgmma,
          .blocks_per_sm = static_cast<int>(blocks_per_sm),
          .occupancy = static_cast<double>(blocks_per_sm * launch.threads) / gpu.arch.threads_per_sm,
          .occupancy_limit =
              blocks_per_sm < occupancy.blocks_per_sm ? "the grid" : std::string(occupancy.limited_by),
          .waves = waves.count(),
          .tail_share = waves.tail_share(),
          .flops_per_s = launch.work.flops / seconds,
          .bytes_per_s = launch.work.bytes / seconds};
}

}  // namespace

std::vector<KernelReport> report_kernels(const Stream& stream, const Call& call) {
  const cuda::Kernel hold = stream.device().gpu().load(probe_program("hold_stream"));
  std::vector<cuda::Launch> launches;
  std::vector<std::vector<double>> seconds;  // by launch, then by call
  for (int i = 0; i < kCalls; ++i) {
    hold.launch(stream, 1, 1, kHeadStartNs);
    cuda::LaunchLog log;
    call();
    stream.synchronize();
    // If calls differ in their launches, the latest kind stands for them.
    if (!std::ranges::equal(log.launches, launches, {}, &cuda::Launch::kernel, &cuda::Launch::kernel))
      seconds.assign(log.launches.size(), {});
    launches = std::move(log.launches);
    for (size_t k = 0; k < launches.size(); ++k)
      seconds[k].push_back(launches[k].stop.seconds_since(launches[k].start));
  }
  std::vector<KernelReport> reports;
  for (size_t k = 0; k < launches.size(); ++k)
    reports.push_back(describe(launches[k], stream.device().gpu().info(), median(seconds[k])));
  return reports;
}

}  // namespace warpfuse::measure
