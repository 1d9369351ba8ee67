#include "runtime/cuda/gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "runtime/cpu.h"
#include "warpfuse/base/error.h"

namespace warpfuse::cuda {
namespace {

int device_number(int ordinal) {
  if (const int count = gpu_count(); ordinal >= count) {
    throw DeviceError(
        fmt::format("there is no cuda:{}: the driver sees {} GPU(s), numbered from 0", ordinal, count));
  }
  int device = 0;
  check(driver().get_device(&device, ordinal), "opening the GPU");
  return device;
}

Target choose_target(const GpuInfo& gpu, const std::optional<Arch>& wanted) {
  const Arch& own = gpu.arch;
  if (own.sm < Arch::kOldest) {
    throw DeviceError(
        fmt::format("{} is sm_{}, and the oldest GPU supported is sm_{}", gpu.name, own.sm, Arch::kOldest));
  }
  Arch arch = wanted.value_or(own);
  if (arch.sm > own.sm || (arch.has_wgmma() && !own.has_wgmma()) ||
      arch.shared_bytes_per_block > own.shared_bytes_per_block) {
    throw DeviceError(fmt::format("{} is sm_{}, and lacks the instructions or shared memory of sm_{}",
                                  gpu.name, own.sm, arch.sm));
  }
  return {arch, own.sm};
}

}  // namespace

int gpu_count() {
  int count = 0;
  check(driver().get_device_count(&count), "counting GPUs");
  return count;
}

GpuInfo gpu_info(int ordinal) {
  const int device = device_number(ordinal);
  const auto attribute = [&](DeviceAttribute which) {
    int value = 0;
    check(driver().get_device_attribute(&value, which, device), "reading the GPU's properties");
    return value;
  };
  std::array<char, 256> name{};
  std::array<char, 32> pci_bus_id{};
  size_t memory_bytes = 0;
  // Only the sensors need it, so a GPU may do without.
  driver().get_pci_bus_id(pci_bus_id.data(), pci_bus_id.size(), device);
  check(driver().get_device_name(name.data(), name.size(), device), "reading the GPU's name");
  check(driver().get_device_memory(&memory_bytes, device), "reading the GPU's memory size");
  return {.name = name.data(),
          .arch = {.sm = 10 * attribute(kCapabilityMajor) + attribute(kCapabilityMinor),
                   .shared_bytes_per_block = attribute(kSharedBytesPerBlock),
                   .shared_bytes_per_sm = attribute(kSharedBytesPerMultiprocessor),
                   .threads_per_sm = attribute(kMaxThreadsPerMultiprocessor)},
          .sm_count = attribute(kMultiprocessorCount),
          .memory_bytes = static_cast<int64_t>(memory_bytes),
          .l2_bytes = attribute(kL2Bytes),
          .pci_bus_id = pci_bus_id.data()};
}

// A failure here would make the next call fail too, which is where it gets reported.
Gpu::Scope::Scope(const Gpu& gpu) { driver().push_context(gpu.context_); }

Gpu::Scope::~Scope() {
  Handle popped = nullptr;
  driver().pop_context(&popped);
}

Gpu::Gpu(int ordinal, const std::optional<Arch>& arch, const std::filesystem::path& compiler)
    : ordinal_(ordinal),
      info_(gpu_info(ordinal)),
      target_(choose_target(info_, arch)),
      source_(compiler, driver().version / 1000),
      device_(device_number(ordinal)) {
  source_.require_support(target_, info_.name);
  check(driver().retain_context(&context_, device_), "opening the GPU");
}

Gpu::~Gpu() {
  {
    const Scope scope(*this);
    for (const auto& [key, module] : modules_) driver().unload_module(module.handle);
  }
  driver().release_context(device_);
}

std::vector<Kernel> Gpu::load(std::span<const Program> programs) {
  struct Missing {
    std::string key;
    const Program* program;
    Cubin cubin;
  };
  std::vector<std::string> keys;
  std::vector<Missing> missing;
  for (const Program& program : programs) {
    const std::string& key = keys.emplace_back(source_key(program, target_));
    const std::scoped_lock lock(modules_mutex_);
    if (!modules_.contains(key) && std::ranges::find(missing, key, &Missing::key) == missing.end()) {
      missing.push_back({key, &program});
    }
  }
  // Compiling takes seconds, for which other threads must not wait. Two may thus compile the same program.
  cpu::parallel_for(cpu::available_threads(), std::ssize(missing),
                    [&](int64_t i, int /*worker*/) { missing[i].cubin = compile(*missing[i].program); });

  const std::scoped_lock lock(modules_mutex_);
  const Scope scope(*this);
  for (const auto& [key, program, cubin] : missing) {
    if (modules_.contains(key)) continue;
    Handle module = nullptr;
    check(driver().load_module(&module, cubin.code.data()), "loading " + program->name);
    modules_.emplace(key, Module{module, cubin.log});
  }
  std::vector<Kernel> kernels;
  for (size_t i = 0; i < programs.size(); ++i) {
    const Module& module = modules_.at(keys[i]);
    kernels.emplace_back(*this, module.handle, programs[i], module.log);
  }
  return kernels;
}

}  // namespace warpfuse::cuda
