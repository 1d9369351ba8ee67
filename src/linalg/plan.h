// A problem made ready to run on one device.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "linalg/problem.h"
#include "linalg/tiling.h"
#include "measure/search_space.h"

namespace warpfuse::linalg {

class Plan {
 public:
  virtual ~Plan() = default;

  /// Of its main kernel, such as "wgmma_f16_128x256_64x4_tn_cluster2x1".
  virtual std::string name() const = 0;
  /// Only our plans for a GPU have one.
  virtual std::optional<Tiling> tiling() const { return std::nullopt; }
  /// Its tiles, over those that the device works on at once.
  virtual double waves() const = 0;
  virtual int64_t workspace_bytes() const = 0;
  /// `workspace` is aligned to 64 bytes, and may hold anything.
  virtual void run(const Stream& stream, const Operands& operands, void* workspace) const = 0;
};

/// The problem is not empty, though its k may be 0. A GPU's plan follows the stored tuning or, if there is
/// none, the best forecast. Throws DeviceError if the device lacks the problem's types.
std::unique_ptr<Plan> make_plan(const Device& device, const Problem& problem);

// The rest is for GPUs, and throws the same.

std::unique_ptr<Plan> make_gpu_plan(const Device& device, const Problem& problem);

/// Throws ConfigError, with the reason, if the tiling cannot run. More splits than k has steps become fewer.
/// Several threads may make plans at once, and then compile in parallel.
std::unique_ptr<Plan> make_plan(const Device& device, const Problem& problem, const Tiling& tiling);

/// Every tiling that can run, each with the splits that suit it, and the best forecast first.
std::vector<Tiling> tilings_of(const Device& device, const Problem& problem);
/// What their plans' names would be. The splits are no part of those.
std::vector<std::string> kernel_names(const Device& device, const Problem& problem,
                                      const std::vector<Tiling>& tilings);
/// Nothing on a CPU, or if k is 0.
std::optional<measure::SearchSpace> search_space_of(const Device& device, const Problem& problem);

}  // namespace warpfuse::linalg
