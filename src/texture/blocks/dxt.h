// BC1, BC3, BC4 and BC5, the formats that descend from DXT. Each is one or two halves of 8 bytes, and a half
// holds either a colour or one channel.
#pragma once

#include "texture/blocks/block.h"
#include "warpfuse/texture/material.h"

namespace warpfuse::texture {

void encode_dxt(const Block& block, BlockFormat format, uint8_t* bytes);
Block decode_dxt(const uint8_t* bytes, BlockFormat format);

}  // namespace warpfuse::texture
