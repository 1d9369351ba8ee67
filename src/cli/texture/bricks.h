// A material of our own making, for a first try.
#pragma once

#include "warpfuse/texture/material.h"

namespace warpfuse::cli {

/// Stands in the place of a folder, unless there is one of this name.
inline constexpr const char* kBricksName = "demo-bricks";
inline constexpr int kBricksSide = 256;

/// A wall that tiles, with maps of colour, normals, roughness, occlusion and height.
texture::Material draw_bricks(int width, int height, int threads);

}  // namespace warpfuse::cli
