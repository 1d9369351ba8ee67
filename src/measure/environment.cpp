#include <algorithm>

#include "base/os.h"
#include "measure/gpu_instruments.h"
#include "warpfuse/measure/run.h"

namespace warpfuse::measure {
namespace {

// By name, since other variables may hold secrets and runs get passed around.
constexpr const char* kVariables[] = {"CUDA_DEVICE_MAX_CONNECTIONS",
                                      "CUDA_LAUNCH_BLOCKING",
                                      "CUDA_MODULE_LOADING",
                                      "CUDA_VISIBLE_DEVICES",
                                      "OMP_NUM_THREADS",
                                      "OMP_PLACES",
                                      "OMP_PROC_BIND",
                                      "OMP_WAIT_POLICY"};

}  // namespace

std::vector<Fact> environment_of(const Device& device) {
  std::vector<Fact> facts = {{"device", device.name()}};
  const auto set = [&](const Fact& fact) {
    const auto known = std::ranges::find(facts, fact.name, &Fact::name);
    (known != facts.end() ? *known : facts.emplace_back()) = fact;
  };
  std::ranges::for_each(system_facts(), set);
  if (device.is_gpu()) std::ranges::for_each(gpu_facts(device), set);
  set({"threads", std::to_string(device.threads())});
  set({"system", os::system_name()});
  for (const char* variable : kVariables) {
    if (const auto value = os::environment(variable)) set({variable, *value});
  }
  return facts;
}

}  // namespace warpfuse::measure
