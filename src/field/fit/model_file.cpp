#include "warpfuse/field/model_file.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "base/parse_number.h"
#include "field/fit/model_checksum.h"
#include "field/layout.h"
#include "io/bytes.h"
#include "warpfuse/io/file.h"
#include "warpfuse/io/safetensors.h"

namespace warpfuse::field {
namespace {

constexpr const char* kFormat = "warpfuse.field";
constexpr int kVersion = 2;
constexpr std::string_view kInferencePrefix = "inference.";
constexpr std::string_view kTrainerPrefix = "trainer.";

const char* transfer_name(int bit_depth) { return bit_depth == 32 ? "linear" : "gamma2.2"; }

template <class Map>
const auto& entry(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  if (found == map.end()) {
    throw FileError(fmt::format("it has no '{}', so it is damaged or not a field saved by warpfuse", key));
  }
  return found->second;
}

template <class T = int>
T number(const io::Safetensors& file, const std::string& key) {
  const std::string& text = entry(file.metadata, key);
  const std::optional<T> value = parse_number<T>(text);
  if (!value) throw FileError(fmt::format("it is damaged: '{}' is '{}'", key, text));
  return *value;
}

void check_intact(const io::Safetensors& file) {
  if (const std::string format = entry(file.metadata, "format"); format != kFormat) {
    throw FileError(
        fmt::format("its format is '{}', so it is damaged or not a field saved by warpfuse", format));
  }
  if (const int version = number(file, "version"); version < 1 || version > kVersion) {
    throw FileError(
        fmt::format("its format version is {}, not 1 to {}, so it is damaged or needs a newer warpfuse",
                    version, kVersion));
  }
  if (entry(file.metadata, "checksum") != model_checksum(file)) {
    throw FileError("it is damaged: its checksum does not match; copy it again or repeat the fit");
  }
}

std::optional<PictureFormat> picture_in(const io::Safetensors& file) {
  if (!file.metadata.contains("picture.width")) return std::nullopt;
  const PictureFormat picture{number(file, "picture.width"), number(file, "picture.height"),
                              number(file, "picture.channels"), number(file, "picture.bit_depth")};
  check(picture, number(file, "n_inputs"), number(file, "n_outputs"));
  if (const std::string transfer = entry(file.metadata, "picture.transfer");
      transfer != transfer_name(picture.bit_depth)) {
    throw FileError(fmt::format("its transfer '{}' needs a newer warpfuse", transfer));
  }
  return picture;
}

std::string prefixed(std::string_view prefix, const std::string& name) { return std::string(prefix) + name; }

/// Takes memory only for what the file really holds.
std::vector<float> params_in(const io::Safetensors& file, const ModelLayout& layout,
                             std::string_view prefix) {
  std::vector<float> params;
  if (number(file, "version") == 1) {
    params = entry(file.tensors, "params").floats();
    if (layout.n_params() == std::ssize(params)) return params;
    throw FileError(fmt::format("it is damaged: its config needs {} parameters but it holds {}",
                                layout.n_params(), params.size()));
  }
  for (const NamedParams& named : layout.named_params()) {
    const std::string name = prefixed(prefix, named.name);
    const io::StoredTensor& tensor = entry(file.tensors, name);
    if (tensor.shape != std::vector{named.rows, named.cols}) {
      throw FileError(fmt::format("it is damaged: its config needs '{}' to be [{}, {}] but it is [{}]", name,
                                  named.rows, named.cols, fmt::join(tensor.shape, ", ")));
    }
    const std::vector<float> values = tensor.floats();
    params.insert(params.end(), values.begin(), values.end());
  }
  return params;
}

std::optional<TrainerState> trainer_in(const io::Safetensors& file) {
  TrainerState state;
  for (const auto& [key, tensor] : file.tensors) {
    if (!key.starts_with(kTrainerPrefix)) continue;
    const std::string name = key.substr(kTrainerPrefix.size());
    if (tensor.dtype == "U32") {
      state.counts[name] = io::load_all<uint32_t>(tensor.bytes);
    } else {
      state.floats[name] = tensor.floats();
    }
  }
  if (state == TrainerState{}) return std::nullopt;
  return state;
}

std::optional<FitSchedule> schedule_in(const io::Safetensors& file) {
  if (!file.metadata.contains("fit.batch")) return std::nullopt;
  return FitSchedule{number<int64_t>(file, "fit.batch"), number<uint32_t>(file, "fit.seed"),
                     number<int64_t>(file, "fit.cooldown"), number<int64_t>(file, "fit.steps")};
}

std::vector<ColumnScale> scales_in(const io::Safetensors& file, const std::string& name) {
  const std::vector<float> values =
      file.tensors.contains(name) ? file.tensors.at(name).floats() : std::vector<float>();
  return io::load_all<ColumnScale>(io::bytes_of(std::span(values)));
}

SavedModel model_in(const Stream& stream, const io::Safetensors& file) {
  check_intact(file);
  const Config config = parse_config(entry(file.metadata, "config"));
  const int n_inputs = number(file, "n_inputs");
  const int n_outputs = number(file, "n_outputs");
  const std::optional<PictureFormat> picture = picture_in(file);
  const Scaling scaling{scales_in(file, "scaling.input"), scales_in(file, "scaling.output")};
  check(scaling, n_inputs, n_outputs);
  const ModelLayout layout(config, n_inputs, n_outputs);
  const std::vector<float> params = params_in(file, layout, "");

  Model model(stream.device(), config, n_inputs, n_outputs);
  model.set_params(stream, params);
  if (model.has_inference_params())
    model.set_inference_params(stream, params_in(file, layout, kInferencePrefix));
  if (file.metadata.contains("max_level")) model.set_max_level(stream, number<float>(file, "max_level"));
  return {std::move(model), picture, trainer_in(file), schedule_in(file), scaling};
}

void add_trainer(io::Safetensors& file, const TrainerState& state) {
  for (const auto& [name, values] : state.floats) {
    file.tensors[prefixed(kTrainerPrefix, name)] = io::StoredTensor::from_floats(values);
  }
  for (const auto& [name, values] : state.counts) {
    file.tensors[prefixed(kTrainerPrefix, name)] = {
        "U32", {std::ssize(values)}, std::string(io::bytes_of(std::span(values)))};
  }
}

void add_scales(io::Safetensors& file, const std::string& name, std::span<const ColumnScale> columns) {
  if (!columns.empty())
    file.tensors[name] = {"F32", {std::ssize(columns), 2}, std::string(io::bytes_of(columns))};
}

void write_model(const Stream& stream, const std::filesystem::path& path, const Model& model,
                 const std::optional<PictureFormat>& picture, const std::optional<TrainerState>& trainer,
                 const std::optional<FitSchedule>& schedule = {}, const Scaling& scaling = {}) {
  io::Safetensors file{.metadata = {{"format", kFormat},
                                    {"version", std::to_string(kVersion)},
                                    {"config", to_json(model.config())},
                                    {"n_inputs", std::to_string(model.n_inputs())},
                                    {"n_outputs", std::to_string(model.n_outputs())},
                                    {"max_level", fmt::format("{}", model.max_level())}}};
  if (picture) {
    check(*picture, model.n_inputs(), model.n_outputs());
    file.metadata.insert({{"picture.width", std::to_string(picture->width)},
                          {"picture.height", std::to_string(picture->height)},
                          {"picture.channels", std::to_string(picture->channels)},
                          {"picture.bit_depth", std::to_string(picture->bit_depth)},
                          {"picture.transfer", transfer_name(picture->bit_depth)}});
  }
  if (schedule) {
    file.metadata.insert({{"fit.batch", std::to_string(schedule->batch)},
                          {"fit.seed", std::to_string(schedule->seed)},
                          {"fit.cooldown", std::to_string(schedule->cooling_steps)},
                          {"fit.steps", std::to_string(schedule->end)}});
  }
  check(scaling, model.n_inputs(), model.n_outputs());
  add_scales(file, "scaling.input", scaling.input);
  add_scales(file, "scaling.output", scaling.output);
  const auto add_params = [&](std::string_view prefix, const std::vector<float>& params) {
    if (!std::ranges::all_of(params, [](float value) { return std::isfinite(value); })) {
      throw DivergenceError(
          fmt::format("'{}' was not written: training diverged, and left parameters that are not "
                      "finite; lower optimizer.learning_rate",
                      path.string()));
    }
    for (const auto& [name, first, rows, cols] : model.named_params()) {
      file.tensors[prefixed(prefix, name)] = {
          "F32", {rows, cols}, std::string(io::bytes_of(std::span(params).subspan(first, rows * cols)))};
    }
  };
  add_params("", model.params(stream));
  if (model.has_inference_params()) add_params(kInferencePrefix, model.inference_params(stream));
  if (trainer) add_trainer(file, *trainer);
  file.metadata["checksum"] = model_checksum(file);

  const std::string bytes = io::encode_safetensors(file);
  if (std::ssize(bytes) > io::kMaxSafetensorsBytes) {
    throw FileError(fmt::format(
        "'{}' was not written: it would have {} bytes, and a file of more than {} cannot be read; save the "
        "model without its trainer",
        path.string(), bytes.size(), io::kMaxSafetensorsBytes));
  }
  io::write_file(path, bytes);
}

}  // namespace

std::string model_checksum(const io::Safetensors& file) {
  XXH64_hash_t hash = 0;
  const auto add = [&](std::string_view bytes) { hash = XXH64(bytes.data(), bytes.size(), hash); };
  for (const auto& [key, value] : file.metadata) {
    if (key != "checksum") add(fmt::format("{}={}", key, value));
  }
  for (const auto& [name, tensor] : file.tensors) {
    add(fmt::format("{}={}", name, tensor.dtype));
    add(tensor.bytes);
  }
  return fmt::format("{:016x}", hash);
}

void save_model(const Stream& stream, const std::filesystem::path& path, const Model& model,
                const std::optional<PictureFormat>& picture, const Trainer* trainer) {
  if (trainer != nullptr && &trainer->model() != &model) {
    throw ConfigError("save_model: the trainer trains another model; pass that one");
  }
  write_model(stream, path, model, picture,
              trainer != nullptr ? std::optional(trainer->state(stream)) : std::nullopt);
}

void save_model(const Stream& stream, const std::filesystem::path& path, const SavedModel& saved) {
  write_model(stream, path, saved.model, saved.picture, saved.trainer, saved.schedule, saved.scaling);
}

void save_fit(const std::filesystem::path& path, const PictureFit& fit) {
  write_model(fit.stream(), path, fit.model(), fit.format(), fit.trainer().state(fit.stream()),
              fit.schedule());
}

void save_fit(const std::filesystem::path& path, const SampleFit& fit) {
  write_model(fit.stream(), path, fit.model(), {}, fit.trainer().state(fit.stream()), fit.schedule(),
              fit.scaling());
}

SavedModel load_model(const Stream& stream, const std::filesystem::path& path) {
  const io::Safetensors file = io::read_safetensors(path);
  try {
    return model_in(stream, file);
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    throw FileError(fmt::format("cannot read '{}': {}", path.string(), error.what()));
  }
}

}  // namespace warpfuse::field
