#include "warpfuse/field/model_file.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>

#include "field/layout.h"
#include "warpfuse/io/file.h"
#include "warpfuse/io/safetensors.h"

namespace warpfuse::field {
namespace {

constexpr const char* kFormat = "warpfuse.field";
constexpr int kVersion = 1;

const char* transfer_name(int bit_depth) { return bit_depth == 32 ? "linear" : "gamma2.2"; }

/// Covers what the file means, not how it is laid out, so another safetensors writer may copy it.
std::string checksum(const io::Safetensors& file) {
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

template <class Map>
const auto& entry(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  if (found == map.end()) {
    throw FileError(fmt::format("it has no '{}', so it is damaged or not a field saved by warpfuse", key));
  }
  return found->second;
}

int number(const io::Safetensors& file, const std::string& key) {
  const std::string& text = entry(file.metadata, key);
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || *end != '\0')
    throw FileError(fmt::format("it is damaged: '{}' is '{}'", key, text));
  return value;
}

void check_intact(const io::Safetensors& file) {
  if (const std::string format = entry(file.metadata, "format"); format != kFormat) {
    throw FileError(
        fmt::format("its format is '{}', so it is damaged or not a field saved by warpfuse", format));
  }
  if (const int version = number(file, "version"); version != kVersion) {
    throw FileError(fmt::format(
        "its format version is {}, not {}, so it is damaged or needs a newer warpfuse", version, kVersion));
  }
  if (entry(file.metadata, "checksum") != checksum(file)) {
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

SavedModel model_in(const Stream& stream, const io::Safetensors& file) {
  check_intact(file);
  const Config config = parse_config(entry(file.metadata, "config"));
  const int n_inputs = number(file, "n_inputs");
  const int n_outputs = number(file, "n_outputs");
  const std::optional<PictureFormat> picture = picture_in(file);
  const std::vector<float> params = entry(file.tensors, "params").floats();
  if (const int64_t needed = ModelLayout(config, n_inputs, n_outputs).n_params();
      needed != std::ssize(params)) {
    throw FileError(
        fmt::format("it is damaged: its config needs {} parameters but it holds {}", needed, params.size()));
  }
  Model model(stream.device(), config, n_inputs, n_outputs);
  model.set_params(stream, params);
  return {std::move(model), picture};
}

}  // namespace

void save_model(const Stream& stream, const std::filesystem::path& path, const Model& model,
                const std::optional<PictureFormat>& picture, const Trainer* /*trainer*/) {
  const std::vector<float> params = model.params(stream);
  if (!std::ranges::all_of(params, [](float value) { return std::isfinite(value); })) {
    throw DivergenceError(
        fmt::format("'{}' was not written: training diverged, and left parameters that are not "
                    "finite; lower optimizer.learning_rate",
                    path.string()));
  }
  io::Safetensors file{.metadata = {{"format", kFormat},
                                    {"version", std::to_string(kVersion)},
                                    {"config", to_json(model.config())},
                                    {"n_inputs", std::to_string(model.n_inputs())},
                                    {"n_outputs", std::to_string(model.n_outputs())}}};
  if (picture) {
    check(*picture, model.n_inputs(), model.n_outputs());
    file.metadata.insert({{"picture.width", std::to_string(picture->width)},
                          {"picture.height", std::to_string(picture->height)},
                          {"picture.channels", std::to_string(picture->channels)},
                          {"picture.bit_depth", std::to_string(picture->bit_depth)},
                          {"picture.transfer", transfer_name(picture->bit_depth)}});
  }
  file.tensors["params"] = io::StoredTensor::from_floats(params);
  file.metadata["checksum"] = checksum(file);
  io::write_file(path, io::encode_safetensors(file));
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
