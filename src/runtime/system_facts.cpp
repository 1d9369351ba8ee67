#include <fmt/core.h>

#include "base/os.h"
#include "runtime/cpu.h"
#include "runtime/cuda/gpu.h"
#include "warpfuse/base/error.h"
#include "warpfuse/base/version.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse {

std::vector<Fact> system_facts() {
  std::vector<Fact> facts = {
      {"version", std::string(version())},
      {"commit", std::string(commit())},
      {"cpu", fmt::format("{}, {} threads", cpu::processor_name(), cpu::available_threads())},
      {"simd", cpu::simd_target()},
      {"host compiler", cpu::compiler_name()},
  };
  int newest_major = cuda::Compiler::kNewestMajor;
  try {
    const int cuda_version = cuda::driver().version;
    newest_major = cuda_version / 1000;
    facts.push_back({"driver", fmt::format("CUDA {}.{}", newest_major, cuda_version % 1000 / 10)});
    for (int ordinal = 0; ordinal < cuda::gpu_count(); ++ordinal) {
      const cuda::GpuInfo gpu = cuda::gpu_info(ordinal);
      facts.push_back(
          {fmt::format("cuda:{}", ordinal), fmt::format("{}, sm_{}, {} SMs, {} MiB", gpu.name, gpu.arch.sm,
                                                        gpu.sm_count, gpu.memory_bytes >> 20)});
    }
  } catch (const DeviceError& error) {
    facts.push_back({"driver", error.what()});
  }
  try {
    facts.push_back({"compiler", cuda::CubinSource({}, newest_major).description()});
  } catch (const Error& error) {
    facts.push_back({"compiler", error.what()});
  }
  const auto cache = os::cache_directory();
  facts.push_back({"kernel cache", cache ? cache->string() : "none; set WARPFUSE_CACHE_DIR to keep kernels"});
  return facts;
}

}  // namespace warpfuse
