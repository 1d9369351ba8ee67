// tiny-cuda-nn's snapshots, which hold parameters but no config. docs/model-files.md describes them.
#pragma once

#include <filesystem>

#include "warpfuse/field/trainer.h"

namespace warpfuse::field {

/// As load_config, for a model that will not be trained: a loss or an optimizer that would be refused goes to
/// `warn`, and the default takes its place.
Config load_inference_config(const std::filesystem::path& path, const WarningHandler& warn = {});

/// Reads MessagePack or JSON text into `model`, whose config must be the one that the snapshot was made with.
/// A `trainer`, which must be that model's, takes the optimizer's state. If the snapshot has none, the
/// trainer starts afresh from the new parameters, and `warn` is told. Given `warn`, the same goes for the
/// state of another optimizer than the config's. Throws FileError, and changes nothing, if the file is
/// damaged or does not fit; ConfigError for a model with biases.
void load_snapshot(const Stream& stream, const std::filesystem::path& path, Model& model,
                   Trainer* trainer = nullptr, const WarningHandler& warn = {});

/// Writes MessagePack, whole or not at all: the inference parameters, as `__half` if the model's precision is
/// fp16 and otherwise as `float`, and the optimizer's state if there is a `trainer`.
/// Throws FileError; ConfigError for a model with biases; DivergenceError if a parameter is not finite.
void save_snapshot(const Stream& stream, const std::filesystem::path& path, const Model& model,
                   const Trainer* trainer = nullptr);

}  // namespace warpfuse::field
