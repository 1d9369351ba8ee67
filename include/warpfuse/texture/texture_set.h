#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuse/texture/material.h"

namespace warpfuse::texture {

struct Contents;

struct TextureInfo {
  Label label;
  int channels = 0;
  /// Of the source: 8, 16, or 32 for floats.
  int bit_depth = 8;
};

struct SetInfo {
  int width = 0;
  int height = 0;
  int mips = 0;
  /// Of a decoded texel.
  int channels = 0;
  std::vector<TextureInfo> textures;
  bool is_fixed_rate = false;
  /// Latents for each 4 x 4 texels.
  int features = 0;
  /// To decode one texel.
  int multiply_adds = 0;
  /// The part of the file that is latents.
  int64_t latent_bytes = 0;
};

/// A compressed material: a .wft file in memory. It never changes, so copies are cheap and threads may share
/// it.
class TextureSet {
 public:
  /// Throws FileError, naming `origin`, if the bytes are damaged or of another format.
  explicit TextureSet(std::string bytes, std::string_view origin = "texture set");
  static TextureSet load(const std::filesystem::path& path);

  const std::string& bytes() const;
  const SetInfo& info() const;
  /// The whole file's bits, over the texels of mip 0.
  double bits_per_texel() const;

  /// For back ends.
  const Contents& contents() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace warpfuse::texture
