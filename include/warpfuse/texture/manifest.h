// Which image files make a material, and how. A manifest is read from ntc-cli's JSON or guessed from files'
// names; docs/textures.md gives the keys and the guesses. Nothing here opens an image.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuse/texture/material.h"

namespace warpfuse::texture {

struct ManifestEntry {
  std::filesystem::path file;
  std::string name;
  /// Beyond 0, the image is a mip of the map of that name, and only `swizzle` and `is_flipped` count below.
  int mip = 0;
  /// Of the letters R, G, B and A: the image's channels to keep, in order. Empty keeps all.
  std::string swizzle;
  bool is_flipped = false;
  bool is_srgb = false;
  BlockFormat block_format = BlockFormat::kNone;
  /// Nothing for the first free place.
  std::optional<int> first_channel;
  /// One for all channels, or one for each.
  std::vector<float> loss_scale = {1};
  /// Among the channels that are kept.
  std::optional<int> mask_channel;
  /// Such as "Albedo" to "RGB", apart from the mask. They change nothing, and are kept to be saved again.
  std::map<std::string, std::string> semantics;
  /// The image may overrule a guess: floats are not sRGB, a mask needs its channel, a map of one quantity
  /// that is stored as three equal channels becomes one, and the block format follows from the channels.
  bool is_guess = false;
};

struct Manifest {
  /// 0 for the largest among the images.
  int width = 0;
  int height = 0;
  std::vector<ManifestEntry> entries;
};

/// Throws ConfigError, whose message starts with `origin`. File names count from `folder`, and may have
/// Windows' separators and another letter case than the files.
Manifest parse_manifest(std::string_view text, std::string_view origin, const std::filesystem::path& folder,
                        const WarningHandler& warn = {});
Manifest read_manifest(const std::filesystem::path& path, const WarningHandler& warn = {});

/// Writes a manifest that loads to `material`, as `manifest` does, with no guesses left in it.
void save_manifest(const std::filesystem::path& path, const Manifest& manifest, const Material& material);

/// Unless `keeps_file_names`, the maps' names lose the words that all of them start or end with.
Manifest guess_manifest(const std::vector<std::filesystem::path>& images, bool keeps_file_names = false);

/// Adds the files mips/NAME.LEVEL.EXT beside each image, where NAME is the image's or the map's.
void add_mip_files(Manifest& manifest);

// These throw FileError if the folder cannot be read. They leave out hidden files, and sort by name.

bool has_image_extension(const std::filesystem::path& path);
/// Warns of each picture in a format that cannot be read.
std::vector<std::filesystem::path> images_in(const std::filesystem::path& folder,
                                             const WarningHandler& warn = {});
/// Its manifest.json, in any letter case.
std::optional<std::filesystem::path> manifest_in(const std::filesystem::path& folder);
/// Its .json files, and those of its folders that hold a manifest.json or images.
std::vector<std::filesystem::path> materials_in(const std::filesystem::path& folder);

}  // namespace warpfuse::texture
