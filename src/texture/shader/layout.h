// Where things lie in a shader's buffer. Places count quads of four words, which is what one load fetches.
//
// Weights lie in the order of their use. A thread adds each input to the whole first layer, and each neuron
// of the second layer to all outputs, so that it never holds the inputs or the second layer.
#pragma once

#include "texture/formulas/geometry.h"
#include "warpfuse/texture/texture_set.h"

namespace warpfuse::texture {

inline constexpr int kQuadWords = 4;

struct ShaderLayout {
  /// Throws ConfigError if the set has a variable rate.
  explicit ShaderLayout(const TextureSet& set);

  int channels;
  int width;
  int layer_quads = width / kQuadWords;
  int output_quads = ceil_div(channels, kQuadWords);

  /// The numbers of mips and of inputs, the mask's channel and the mask's first word.
  static constexpr int kHeader = 0;
  /// For each grid: the word and the bit of it where its cells start, and a cell's bits.
  static constexpr int kFirstGrid = kHeader + 1;
  /// For each: its width, height and first patch.
  static constexpr int kFirstMip = kFirstGrid + kGrids;
  /// A Channel for each.
  static constexpr int kFirstChannel = kFirstMip + kMaxMips;
  int first_layer_biases = kFirstChannel + channels;
  int output_biases = first_layer_biases + layer_quads;
  /// For each neuron of the second layer: a quad that starts with its bias, its weights, and what the outputs
  /// weight it by.
  int first_neuron = output_biases + output_quads;
  int neuron_quads = 1 + layer_quads + output_quads;
  /// For each input: a quad that starts with its feature's first bit in a cell and its width, the taps of
  /// each texel of a block, and what the first layer weights it by. The mask and the payload follow.
  int first_input = first_neuron + width * neuron_quads;
  int input_quads = 1 + kBlockTexels + layer_quads;
};

}  // namespace warpfuse::texture
