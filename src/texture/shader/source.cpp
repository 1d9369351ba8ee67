#include <fmt/core.h>

#include <algorithm>

#include "texture/shader/embedded.h"
#include "texture/shader/layout.h"
#include "warpfuse/texture/shader.h"

namespace warpfuse::texture {
namespace {

bool is_small_letter(char c) { return c >= 'a' && c <= 'z'; }

/// Underscores and capitals could make names that a language reserves, or the macros of another prefix.
void check_prefix(std::string_view prefix) {
  const auto is_allowed = [](char c) { return is_small_letter(c) || (c >= '0' && c <= '9'); };
  if (prefix.empty() || !is_small_letter(prefix[0]) || !std::ranges::all_of(prefix, is_allowed)) {
    throw ConfigError(fmt::format(
        "'{}' cannot be a shader's prefix: start with a small letter, and go on with those and digits",
        prefix));
  }
  if (prefix == "gl") throw ConfigError("'gl' cannot be a shader's prefix, as GLSL reserves it");
}

std::string constants_of(const ShaderLayout& layout) {
  const std::pair<std::string_view, int> constants[] = {{"Channels", layout.channels},
                                                        {"Width", layout.width},
                                                        {"LayerQuads", layout.layer_quads},
                                                        {"OutputQuads", layout.output_quads},
                                                        {"Header", ShaderLayout::kHeader},
                                                        {"FirstGrid", ShaderLayout::kFirstGrid},
                                                        {"FirstMip", ShaderLayout::kFirstMip},
                                                        {"FirstChannel", ShaderLayout::kFirstChannel},
                                                        {"FirstLayerBiases", layout.first_layer_biases},
                                                        {"OutputBiases", layout.output_biases},
                                                        {"FirstNeuron", layout.first_neuron},
                                                        {"NeuronQuads", layout.neuron_quads},
                                                        {"FirstInput", layout.first_input},
                                                        {"InputQuads", layout.input_quads}};
  std::string text;
  for (const auto& [name, value] : constants) text += fmt::format("const int wft_k{} = {};\n", name, value);
  return text;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace

std::string shader_source(const TextureSet& set, ShaderLanguage language, std::string_view prefix) {
  const ShaderLayout layout(set);
  check_prefix(prefix);
  // The guard names the shape, so that two shapes under one prefix clash rather than decode wrongly.
  std::string text = fmt::format(
      "// Written by warpfuse, for the buffers of texture sets with {0} channel(s) and {1} neurons a layer.\n"
      "#ifndef WFT_SHAPE_{0}_{1}\n#define WFT_SHAPE_{0}_{1}\n\n{2}\n{3}\n{4}\n#endif\n",
      layout.channels, layout.width, constants_of(layout),
      embedded_shader_text(language == ShaderLanguage::kGlsl ? "prelude.glsl" : "prelude.cuh"),
      embedded_shader_text("texel.inc"));
  std::string capitals(prefix);
  for (char& c : capitals) c = is_small_letter(c) ? static_cast<char>(c - 'a' + 'A') : c;
  return replaced(replaced(std::move(text), "wft_", fmt::format("{}_", prefix)), "WFT_", capitals + "_");
}

}  // namespace warpfuse::texture
