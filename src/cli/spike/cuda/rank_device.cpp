#include "cli/spike/rank_device.h"

#include <algorithm>
#include <thread>

#include "runtime/cpu.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::cli {
namespace {

int visible_gpus() try { return cuda::gpu_count(); } catch (const DeviceError&) {
  return 0;
}

}  // namespace

Device open_rank_device(DeviceOptions options, const spike::Mpi& mpi) {
  if (options.threads == 0) {
    const int share = static_cast<int>(std::thread::hardware_concurrency()) / mpi.local_count();
    options.threads = std::clamp(share, 1, cpu::available_threads());
  }
  if (options.device == "auto" || options.device == "cuda") {
    if (const int gpus = visible_gpus(); gpus > 1)
      options.device = "cuda:" + std::to_string(mpi.local_index() % gpus);
  }
  return Device(options);
}

}  // namespace warpfuse::cli
