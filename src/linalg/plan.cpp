#include "linalg/plan.h"

#include "linalg/cpu/cpu_plan.h"

namespace warpfuse::linalg {

std::unique_ptr<Plan> make_plan(const Device& device, const Problem& problem) {
  return device.is_gpu() ? make_gpu_plan(device, problem) : make_cpu_plan(problem, device.threads());
}

}  // namespace warpfuse::linalg
