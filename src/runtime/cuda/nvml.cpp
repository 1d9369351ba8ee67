#include "runtime/cuda/nvml.h"

#include <array>

#include "base/os.h"
#include "warpfuse/base/error.h"

namespace warpfuse::cuda {
namespace {

std::optional<Nvml> load_nvml() {
  Nvml api;
  try {
    const os::SharedLibrary library("libnvidia-ml.so.1");
#define WARPFUSE_RESOLVE(name, symbol, ...) library.resolve(api.name, #symbol);
    WARPFUSE_NVML_FUNCTIONS(WARPFUSE_RESOLVE)
#undef WARPFUSE_RESOLVE
  } catch (const Error&) {
    return std::nullopt;
  }
  return api.init() == 0 ? std::optional(api) : std::nullopt;
}

const std::optional<Nvml>& nvml() {
  static const std::optional<Nvml> api = load_nvml();
  return api;
}

template <class Function, class... Arguments>
std::optional<double> read(double unit, Function Nvml::*function, void* device, Arguments... arguments) {
  unsigned value = 0;
  if (device == nullptr || (*nvml().*function)(device, arguments..., &value) != 0) return std::nullopt;
  return value * unit;
}

}  // namespace

// NVML numbers GPUs in its own way, and ignores CUDA_VISIBLE_DEVICES.
Sensors::Sensors(const std::string& pci_bus_id) {
  if (nvml() && nvml()->get_device(pci_bus_id.c_str(), &device_) != 0) device_ = nullptr;
}

std::optional<std::string> Sensors::driver_version() {
  std::array<char, 80> version{};
  if (!nvml() || nvml()->get_driver_version(version.data(), version.size()) != 0) return std::nullopt;
  return version.data();
}

std::optional<double> Sensors::temperature_c() const {
  return read(1, &Nvml::get_temperature, device_, kNvmlGpuSensor);
}
std::optional<double> Sensors::power_w() const { return read(1e-3, &Nvml::get_power_mw, device_); }
std::optional<double> Sensors::power_limit_w() const {
  return read(1e-3, &Nvml::get_power_limit_mw, device_);
}

std::vector<std::string> Sensors::throttle_reasons() const {
  std::vector<std::string> names;
  uint64_t bits = 0;
  if (device_ == nullptr || nvml()->get_throttle_reasons(device_, &bits) != 0) return names;
  for (const auto& [bit, name] : kThrottleReasons) {
    if ((bits & bit) != 0) names.emplace_back(name);
  }
  return names;
}

}  // namespace warpfuse::cuda
