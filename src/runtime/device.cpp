#include "warpfuse/runtime/device.h"

#include <fmt/core.h>

#include <optional>

#include "base/parse_number.h"
#include "runtime/cpu.h"
#include "runtime/device_state.h"
#include "warpfuse/base/error.h"

namespace warpfuse {
namespace {

constexpr int kMaxThreads = 1024;

// Nothing for the CPU.
std::optional<int> gpu_ordinal(std::string_view device) {
  constexpr std::string_view kNumbered = "cuda:";
  if (device == "cpu") return std::nullopt;
  if (device == "auto" || device == "cuda") return 0;
  if (device.starts_with(kNumbered)) {
    const int ordinal = parse_number<int>(device.substr(kNumbered.size())).value_or(-1);
    if (ordinal >= 0) return ordinal;
  }
  throw ConfigError(fmt::format("unknown device \"{}\"; use auto, cpu, cuda or cuda:N", device));
}

std::optional<cuda::Arch> wanted_arch(const DeviceOptions& options) {
  if (options.arch.empty()) return std::nullopt;
  return cuda::arch_named(options.arch);
}

}  // namespace

void check(const DeviceOptions& options) {
  const bool may_be_gpu = gpu_ordinal(options.device).has_value();
  if (wanted_arch(options) && !may_be_gpu) {
    throw ConfigError(
        fmt::format("{} is a GPU architecture, but the device is cpu; drop one of them", options.arch));
  }
  if (!options.compiler.empty() && !may_be_gpu) {
    throw ConfigError(fmt::format("'{}' would compile for a GPU, but the device is cpu; drop one of them",
                                  options.compiler.string()));
  }
  if (options.threads < 0 || options.threads > kMaxThreads) {
    throw ConfigError(fmt::format("cannot use {} threads; give 1 to {}, or 0 for one a core", options.threads,
                                  kMaxThreads));
  }
}

Device::Device(const DeviceOptions& options) : state_(std::make_shared<State>()) {
  check(options);
  state_->threads = options.threads > 0 ? options.threads : cpu::available_threads();
  if (const std::optional<int> ordinal = gpu_ordinal(options.device)) {
    try {
      state_->gpu = std::make_unique<cuda::Gpu>(*ordinal, wanted_arch(options), options.compiler);
    } catch (const DeviceError& error) {
      if (options.device != "auto" || !options.arch.empty() || !options.compiler.empty()) throw;
      state_->why_no_gpu = error.what();
    }
  }
  state_->id = is_gpu() ? fmt::format("cuda:{}", ordinal()) : "cpu";
  state_->name = is_gpu() ? gpu().info().name : cpu::processor_name();
}

Device Device::with_allocator(Allocator allocator) const {
  Device copy = *this;
  copy.allocator_ = std::make_shared<const Allocator>(std::move(allocator));
  return copy;
}

Device Device::with_tunings(std::vector<Tuning> tunings) const {
  Device copy = *this;
  copy.tunings_ = std::make_shared<const std::vector<Tuning>>(std::move(tunings));
  return copy;
}

bool Device::is_gpu() const { return state_->gpu != nullptr; }
int Device::ordinal() const { return is_gpu() ? gpu().ordinal() : 0; }
const std::string& Device::id() const { return state_->id; }
int Device::threads() const { return state_->threads; }
const std::string& Device::name() const { return state_->name; }
int64_t Device::allocation_count() const { return state_->allocation_count; }
cuda::Gpu& Device::gpu() const { return *state_->gpu; }

bool Device::is_same_hardware(const Device& other) const { return id() == other.id(); }

std::string Device::compiler() const { return is_gpu() ? gpu().cubin_source().name() : cpu::compiler_name(); }

std::string Device::tuning_key() const {
  if (is_gpu()) return fmt::format("{}, {} SMs, sm_{} path", name(), gpu().info().sm_count, gpu().arch().sm);
  return fmt::format("{}, {} threads, {}", name(), threads(), cpu::simd_target());
}

std::string Device::description() const {
  if (is_gpu()) {
    const cuda::Arch& arch = gpu().arch();
    return fmt::format("{} ({}, {} path for sm_{})", id(), name(), arch.has_wgmma() ? "Hopper" : "portable",
                       arch.sm);
  }
  return fmt::format("cpu ({}, {} thread{}, {}){}{}", name(), threads(), threads() == 1 ? "" : "s",
                     cpu::simd_target(), state_->why_no_gpu.empty() ? "" : ", because ", state_->why_no_gpu);
}

}  // namespace warpfuse
