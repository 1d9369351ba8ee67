#include "cli/model_source.h"

#include <fmt/format.h>

#include "cli/output.h"
#include "cli/terminal.h"
#include "field/limits.h"
#include "warpfuse/field/snapshot.h"

namespace warpfuse::cli {
namespace {

field::SavedModel load_snapshot(const Stream& stream, const ModelSource& source, bool for_training) {
  if (!source.n_inputs || !source.n_outputs) {
    throw UsageError(fmt::format("a snapshot does not hold its model's widths; give {} for '{}'",
                                 source.n_outputs  ? "--n-inputs"
                                 : source.n_inputs ? "--n-outputs"
                                                   : "--n-inputs and --n-outputs",
                                 source.path.string()));
  }
  const auto load_config = for_training ? field::load_config : field::load_inference_config;
  field::SavedModel saved{field::Model(stream.device(), load_config(source.config, print_warning),
                                       static_cast<int>(*source.n_inputs),
                                       static_cast<int>(*source.n_outputs))};
  std::optional<field::Trainer> trainer;
  if (for_training) trainer.emplace(saved.model);
  field::load_snapshot(stream, source.path, saved.model, trainer ? &*trainer : nullptr, print_warning);
  if (trainer) saved.trainer = trainer->state(stream);
  return saved;
}

}  // namespace

std::vector<Option> ModelSource::options(std::vector<Option> own) {
  own.insert(own.begin(),
             {"MODEL", &path, "A file from 'warpfuse field fit', or a tiny-cuda-nn snapshot", kRequired});
  own.push_back({"-c,--config", &config, "The JSON config that a snapshot was trained with"});
  own.push_back({.names = "--n-inputs",
                 .target = &n_inputs,
                 .help = "A snapshot's number of inputs",
                 .at_most = field::kMaxWidth});
  own.push_back({.names = "--n-outputs",
                 .target = &n_outputs,
                 .help = "A snapshot's number of outputs",
                 .at_most = field::kMaxWidth});
  return own;
}

field::SavedModel ModelSource::load(const Stream& stream, bool for_training) const {
  if (!config.empty() && extension_of(path) == ".safetensors") {
    throw UsageError(fmt::format("'{}' holds its own config; leave out --config", path.string()));
  }
  if (!config.empty()) return load_snapshot(stream, *this, for_training);
  if (extension_of(path) == ".msgpack" || extension_of(path) == ".json") {
    throw UsageError(fmt::format("a tiny-cuda-nn snapshot does not hold its config; give --config for '{}'",
                                 path.string()));
  }

  field::SavedModel saved = field::load_model(stream, path);
  const auto require_width = [&](const char* side, std::optional<int64_t> given, int own) {
    if (given.value_or(own) == own) return;
    throw ShapeError(
        fmt::format("the model '{}' has {} {}, but is given {}", path.string(), own, side, *given));
  };
  require_width("inputs", n_inputs, saved.model.n_inputs());
  require_width("outputs", n_outputs, saved.model.n_outputs());
  if (for_training && !saved.trainer) {
    print_warning(
        fmt::format("the optimizer starts afresh from '{}': it holds no training state", path.string()));
  }
  return saved;
}

}  // namespace warpfuse::cli
