#include "field/cuda/device_levels.h"

#include <algorithm>
#include <vector>

namespace warpfuse::field {
namespace {

std::vector<GridLevel> all_levels(const EncodingLayout& layout) {
  std::vector<GridLevel> levels;
  for (const EncodingPart& part : layout.parts) std::ranges::copy(part.levels, std::back_inserter(levels));
  return levels;
}

}  // namespace

DeviceLevels::DeviceLevels(const Device& device, const EncodingLayout& layout)
    : layout_(layout), levels_(Stream(device), all_levels(layout), "the grids' levels") {}

void DeviceLevels::refresh(const Stream& stream) { levels_.upload(stream, all_levels(layout_)); }

}  // namespace warpfuse::field
