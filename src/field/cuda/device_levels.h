#pragma once

#include "field/encoding_layout.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::field {

/// The levels of all of an encoding's grids, in the device's memory.
class DeviceLevels {
 public:
  /// `layout` outlives this.
  DeviceLevels(const Device& device, const EncodingLayout& layout);

  void refresh(const Stream& stream);
  const GridLevel* data() const { return levels_.data(); }

 private:
  const EncodingLayout& layout_;
  Buffer<GridLevel> levels_;
};

}  // namespace warpfuse::field
