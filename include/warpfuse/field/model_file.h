// Models as safetensors files that hold their own config. docs/pictures.md gives the format.
#pragma once

#include <filesystem>
#include <optional>

#include "warpfuse/field/model.h"
#include "warpfuse/field/picture.h"

namespace warpfuse::field {

struct SavedModel {
  Model model;
  /// Set if the model was fitted to a picture.
  std::optional<PictureFormat> picture;
};

/// Writes the whole file or nothing. Throws FileError, or DivergenceError if a parameter is not finite.
void save_model(const Stream& stream, const std::filesystem::path& path, const Model& model,
                const std::optional<PictureFormat>& picture = {});

/// Puts the model on the stream's device. Throws FileError if the file is damaged anywhere.
SavedModel load_model(const Stream& stream, const std::filesystem::path& path);

}  // namespace warpfuse::field
