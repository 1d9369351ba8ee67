#pragma once

#include "warpfuse/texture/material.h"

namespace warpfuse::texture {

/// Gives every map `count` mips, or for 0 all down to 1 x 1. Those that it has are kept, and each that is
/// absent or an empty image is averaged from the one before, sRGB as light. A constant channel stays
/// constant, and so do regions of 0 or 1. Throws ShapeError as check(material) does.
void generate_mips(Material& material, int count = 0, int threads = 1);

}  // namespace warpfuse::texture
