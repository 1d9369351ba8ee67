// Materials to and from image files. No result depends on `threads`.
#pragma once

#include <filesystem>
#include <optional>

#include "warpfuse/texture/manifest.h"

namespace warpfuse::texture {

/// Brings all maps to one size, with a notice for each that changes, and generates the mips that are missing
/// down to the smallest that is supplied. Throws FileError or ShapeError, naming the file or the map.
Material load_material(const Manifest& manifest, int threads = 1, const WarningHandler& notice = {});

/// kAuto is EXR for floats and otherwise PNG. Samples change their type only if the format requires it, and
/// never their colour space.
enum class ImageFormat { kAuto, kPng, kExr, kTga };

struct SaveOptions {
  ImageFormat image_format = ImageFormat::kAuto;
  /// Any but kNone gives DDS files. Nothing chooses for each map: its own advice if that can be encoded, else
  /// the best for its channels, and no blocks for floats.
  std::optional<BlockFormat> block_format = BlockFormat::kNone;
  /// As mips/NAME.LEVEL.EXT. A DDS file holds its mips in any case.
  bool saves_mips = false;
};

/// The files that save_images() writes. Whatever the maps are called, each gets a file of its own inside
/// `folder`, even where letter case does not count.
Manifest plan_images(const Material& material, const std::filesystem::path& folder,
                     const SaveOptions& options = {});

/// Creates the folder if need be, and returns the plan. Throws FileError.
Manifest save_images(const Material& material, const std::filesystem::path& folder,
                     const SaveOptions& options = {}, int threads = 1, const WarningHandler& notice = {});

struct BlockQuality {
  double psnr = 0;
  /// Of all maps together.
  int bits_per_texel = 0;
};

/// What blocks make of mip 0, over the channels that they hold and the range 0 to 1. With no `format`, each
/// map has its own.
BlockQuality block_quality(const Material& material, std::optional<BlockFormat> format, int threads = 1);

}  // namespace warpfuse::texture
