// What the flags of `warpfuse texture` mean.
#pragma once

#include "cli/texture/flags.h"
#include "warpfuse/texture/compress.h"
#include "warpfuse/texture/material_files.h"

namespace warpfuse::cli {

/// Where uncompressed maps come from.
struct MaterialSource {
  enum class Kind { kNone, kManifest, kStdin, kFolder, kImages, kMaterials, kBricks };

  /// A manifest as it is, and a folder by the manifest.json in it or else by its images.
  static MaterialSource at(const std::filesystem::path& path);

  Kind kind = Kind::kNone;
  /// One, except for kImages.
  std::vector<std::filesystem::path> paths;
};

struct TextureRequest {
  /// Also gives a notice for each flag that has no effect, or another than ntc-cli's.
  TextureRequest(const TextureFlags& given, const CommonOptions& given_common);

  TextureFlags flags;
  CommonOptions common;
  MaterialSource source;
  std::filesystem::path compressed;
  /// 0 for the source's.
  int width = 0;
  int height = 0;
  texture::Options options;
  texture::SaveOptions saving;
  int threads = 1;
};

}  // namespace warpfuse::cli
