// Models as safetensors files that hold their own config. docs/model-files.md gives the format.
#pragma once

#include <filesystem>
#include <optional>

#include "warpfuse/field/model.h"
#include "warpfuse/field/picture.h"
#include "warpfuse/field/samples.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {

struct SavedModel {
  Model model;
  /// Set if the model was fitted to a picture.
  std::optional<PictureFormat> picture = {};
  /// Set if the model was saved with its trainer. To resume, give it to Trainer::set_state.
  std::optional<TrainerState> trainer = {};
  /// Set if a Fit was saved.
  std::optional<FitSchedule> schedule = {};
  /// If it is not empty, `model` works in other units than its data. evaluate() and export_model() apply it.
  Scaling scaling = {};
};

/// Writes the whole file or nothing. Throws FileError, or DivergenceError if a parameter is not finite.
/// With the model's `trainer`, training can resume from the file exactly.
void save_model(const Stream& stream, const std::filesystem::path& path, const Model& model,
                const std::optional<PictureFormat>& picture = {}, const Trainer* trainer = nullptr);
void save_model(const Stream& stream, const std::filesystem::path& path, const SavedModel& saved);
/// As save_model, with all that the fit needs to resume, other than its data.
void save_fit(const std::filesystem::path& path, const PictureFit& fit);
void save_fit(const std::filesystem::path& path, const SampleFit& fit);

/// Puts the model on the stream's device. Throws FileError if the file is damaged anywhere.
SavedModel load_model(const Stream& stream, const std::filesystem::path& path);

}  // namespace warpfuse::field
