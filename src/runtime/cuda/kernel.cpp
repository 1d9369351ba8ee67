#include "runtime/cuda/kernel.h"

#include <utility>

#include "runtime/cuda/gpu.h"

namespace warpfuse::cuda {

Kernel::Kernel(const Gpu& gpu, Handle module, const Program& program, std::string_view compiler_log)
    : gpu_(&gpu),
      name_(program.name),
      launching_("launching " + program.name),
      resources_(resources_of(program.name, compiler_log, program.shared_bytes)),
      shared_bytes_(program.shared_bytes),
      starts_early_(program.starts_early && gpu.arch().overlaps_launches()),
      is_cooperative_(program.is_cooperative) {
  const Gpu::Scope scope(gpu);
  check(driver().get_function(&function_, module, program.name.c_str()), "looking up " + program.name);
  if (shared_bytes_ == 0) return;
  // Only a ceiling. Programs that differ in nothing but their shared memory have one function between them.
  check(driver().set_function_attribute(function_, kMaxDynamicSharedBytes, gpu.arch().shared_bytes_per_block),
        "reserving shared memory for " + program.name);
}

void Kernel::launch_packed(const Stream& stream, int64_t blocks, int threads, void** arguments) const {
  LaunchLog* const log = LaunchLog::of_this_thread();
  if (log == nullptr) return start(stream, blocks, threads, arguments);
  log->launches.push_back({name_, blocks, threads, resources_, std::exchange(log->next_work, {}),
                           Event(stream.device()), Event(stream.device())});
  log->launches.back().start.record(stream);
  start(stream, blocks, threads, arguments);
  log->launches.back().stop.record(stream);
}

void Kernel::start(const Stream& stream, int64_t blocks, int threads, void** arguments) const {
  LaunchAttribute manner{is_cooperative_ ? kCooperative : kProgrammaticOverlap, {1}};
  const LaunchConfig config{.grid = {static_cast<unsigned>(blocks), 1, 1},
                            .block = {static_cast<unsigned>(threads), 1, 1},
                            .shared_bytes = static_cast<unsigned>(shared_bytes_),
                            .stream = stream.native(),
                            .attributes = &manner,
                            .n_attributes = is_cooperative_ || starts_early_ ? 1U : 0U};
  const Gpu::Scope scope(*gpu_);
  check(driver().launch(&config, function_, arguments, nullptr), launching_);
}

}  // namespace warpfuse::cuda
