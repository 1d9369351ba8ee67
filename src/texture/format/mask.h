// Where a mask is exactly 0 or 1. That is stored without loss, beside the network.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "texture/formulas/texels.h"
#include "warpfuse/texture/material.h"

namespace warpfuse::texture {

/// As mask_state() reads it.
using Mask = std::vector<uint32_t>;

Mask mask_of(const Geometry& geometry, const Texture& texture, int channel);

std::string encode_mask(const Geometry& geometry, const Mask& mask);
/// Throws FileError if the code ends before the mask does.
Mask decode_mask(const Geometry& geometry, std::string_view bytes);

}  // namespace warpfuse::texture
