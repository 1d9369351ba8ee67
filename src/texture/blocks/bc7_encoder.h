#pragma once

#include <span>

#include "texture/blocks/block.h"

namespace warpfuse::texture::bc7 {

/// Seeks the least squared error, with the four channels weighted equally. Alpha's 0 and 255 stay exact, and
/// so do blocks of one colour. A block's bytes depend neither on the other blocks nor on the instruction set.
void encode(std::span<const Block> blocks, uint8_t* bytes);

}  // namespace warpfuse::texture::bc7
