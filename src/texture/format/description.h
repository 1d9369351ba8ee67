// A file's first part: all that is known of a material before training.
#pragma once

#include <vector>

#include "texture/format/bits.h"
#include "texture/format/mask.h"
#include "warpfuse/texture/texture_set.h"

namespace warpfuse::texture {

struct Description {
  Geometry geometry;
  std::vector<TextureInfo> textures;
  /// With no pointer to the mask, whose place depends on the device.
  Finish finish;
  Mask mask;

  Finish finish_with(const uint32_t* mask_on_device) const {
    Finish result = finish;
    result.mask = mask_on_device;
    return result;
  }
};

BitWriter write_description(const Description& description);
Description read_description(BitReader& bits);

}  // namespace warpfuse::texture
