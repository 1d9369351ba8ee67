#pragma once

#include <map>
#include <memory>

#include "field/cuda/device_levels.h"
#include "field/cuda/pass.h"
#include "runtime/cuda/kernel.h"

namespace warpfuse::field {

/// The passes of one layout, each made when it is first wanted, and the way from master parameters to what
/// they read. The memory for all of that is someone else's.
class PassTable {
 public:
  /// `layout` outlives this.
  PassTable(const Device& device, const ModelLayout& layout);

  const Pass& find(const PassKind& kind, Method method = Method::kAuto);
  void levels_changed(const Stream& stream) { levels_.refresh(stream); }

  /// The numbers in a working copy, or 0 if passes read the master parameters.
  int64_t working_size() const;
  /// Comes before the first refresh of a working copy.
  void clear_padding(const Stream& stream, uint16_t* working) const;
  void refresh(const Stream& stream, const float* master, uint16_t* working) const;
  Parameters parameters(const float* master, const uint16_t* working) const;

 private:
  std::unique_ptr<Pass> make_pass(const PassKind& kind, Method method) const;

  Device device_;
  const ModelLayout& layout_;
  DeviceLevels levels_;
  cuda::Kernel refresh_;
  std::map<std::pair<PassKind, Method>, std::unique_ptr<Pass>> passes_;
};

}  // namespace warpfuse::field
