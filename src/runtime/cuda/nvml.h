// The part of NVML that we use, all of which only reads. A test holds these declarations against nvml.h.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpfuse::cuda {

inline constexpr int kNvmlGpuSensor = 0;

struct ThrottleReason {
  uint64_t bit;
  const char* name;
};

/// Those that make a busy GPU slower. Being idle, or set to a fixed clock, is not among them.
inline constexpr ThrottleReason kThrottleReasons[] = {{0x04, "power cap"},     {0x08, "hardware slowdown"},
                                                      {0x10, "sync boost"},    {0x20, "heat"},
                                                      {0x40, "hardware heat"}, {0x80, "power brake"}};

// X(our name, exported symbol, parameters...). Each returns 0 for success.
#define WARPFUSE_NVML_FUNCTIONS(X)                                         \
  X(init, nvmlInit_v2, void)                                               \
  X(get_driver_version, nvmlSystemGetDriverVersion, char*, unsigned)       \
  X(get_device, nvmlDeviceGetHandleByPciBusId_v2, const char*, void**)     \
  X(get_temperature, nvmlDeviceGetTemperature, void*, int, unsigned*)      \
  X(get_power_mw, nvmlDeviceGetPowerUsage, void*, unsigned*)               \
  X(get_power_limit_mw, nvmlDeviceGetEnforcedPowerLimit, void*, unsigned*) \
  X(get_throttle_reasons, nvmlDeviceGetCurrentClocksThrottleReasons, void*, uint64_t*)

struct Nvml {
#define WARPFUSE_DECLARE(name, symbol, ...) int (*name)(__VA_ARGS__) = nullptr;  // NOLINT
  WARPFUSE_NVML_FUNCTIONS(WARPFUSE_DECLARE)
#undef WARPFUSE_DECLARE
};

/// One GPU's. Each answer is empty where NVML is missing or the GPU does not say.
class Sensors {
 public:
  explicit Sensors(const std::string& pci_bus_id);

  /// Such as "580.82.07".
  static std::optional<std::string> driver_version();

  std::optional<double> temperature_c() const;
  std::optional<double> power_w() const;
  std::optional<double> power_limit_w() const;
  std::vector<std::string> throttle_reasons() const;

 private:
  void* device_ = nullptr;
};

}  // namespace warpfuse::cuda
