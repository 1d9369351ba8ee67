#pragma once

#include <functional>

#include "warpfuse/texture/decoder.h"

namespace warpfuse::texture {

/// Waves, edges and a little grain, from 0 to 1. Channels have much in common, as a material's do.
double pattern(int x, int y, int channel);

using Painter = std::function<double(int x, int y, int channel)>;

/// `paint` counts channels as the set does.
Texture painted(std::string name, int first_channel, int channels, int width, int height, int bit_depth = 8,
                const Painter& paint = pattern);

/// Three channels of 8 bits, and one of 16.
Material usual_material(int width, int height);

/// From 0 to 1 for integers.
double sample_of(const io::Image& image, int x, int y, int channel);

/// Of what the CPU decodes.
Material decoded(const TextureSet& set);

}  // namespace warpfuse::texture
