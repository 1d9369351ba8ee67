// Manifests as JSON.
#include "warpfuse/texture/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/config_reader.h"
#include "base/json_text.h"
#include "texture/files/names.h"
#include "warpfuse/io/file.h"
#include "warpfuse/texture/blocks.h"

namespace warpfuse::texture {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kLetters = "RGBA";
constexpr std::string_view kMaskLabels[] = {"AlphaMask", "Alpha", "Mask"};
constexpr std::string_view kOtherLabels[] = {
    "Albedo",   "Normal",    "Roughness", "Glossiness",   "SpecularColor", "Transmission", "Metalness",
    "Metallic", "Occlusion", "AO",        "Displacement", "Displ",         "Emissive",     "Emission"};

/// Null if the key is absent in every letter case.
const Json& member(const Json& object, std::string_view key) {
  static const Json absent;
  for (auto item = object.begin(); object.is_object() && item != object.end(); ++item)
    if (lower_case(item.key()) == lower_case(std::string(key))) return *item;
  return absent;
}

/// A ConfigReader, and the object that it reads, for the kinds of value that configs do not have.
struct Object {
  ConfigReader reader;
  const Json& json;

  std::optional<std::string> text(std::string_view key) {
    if (!reader.has(key)) return std::nullopt;
    if (!member(json, key).is_string()) reader.refuse(key, "but must be text in quotes");
    return member(json, key).get<std::string>();
  }

  std::optional<int> number(std::string_view key, int low, int high) {
    if (!reader.has(key)) return std::nullopt;
    int value = 0;
    reader.read(key, value);
    if (value < low || value > high) reader.refuse(key, fmt::format("but must be from {} to {}", low, high));
    return value;
  }

  /// In capitals, and empty if the key is absent.
  std::string letters(std::string_view key) {
    std::string value = lower_case(text(key).value_or(""));
    if (value.size() > 4 || value.find_first_not_of("rgba") != std::string::npos)
      reader.refuse(key, "but must be one to four of the letters R, G, B and A");
    for (char& letter : value) letter += 'A' - 'a';
    return value;
  }
};

/// The file that Windows would open.
fs::path located(fs::path path, const fs::path& name) {
  for (const fs::path& part : name) {
    std::vector<fs::path> alike;
    if (std::error_code unreadable; !exists(path / part, unreadable)) {
      for (const auto& entry : fs::directory_iterator(path.empty() ? "." : path, unreadable)) {
        if (lower_case(entry.path().filename().string()) == lower_case(part.string()))
          alike.push_back(entry.path().filename());
      }
    }
    path /= alike.size() == 1 ? alike.front() : part;
  }
  return path;
}

fs::path read_file_name(Object& object, std::string_view place) {
  std::string name = object.text("fileName").value_or("");
  if (name.empty()) throw ConfigError(fmt::format("{} has no fileName; give the path of its image", place));
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    object.reader.refuse("fileName", R"(in which JSON takes \ for an escape; write / or \\ between folders)");
  std::ranges::replace(name, '\\', '/');
  return name;
}

std::vector<float> read_loss_scale(Object& object) {
  constexpr std::string_view kKey = "lossFunctionScale";
  if (!object.reader.has(kKey)) return {1};
  const Json& value = member(object.json, kKey);
  const Json list = value.is_array() ? value : Json::array({value});
  const auto is_scale = [](const Json& x) {
    return x.is_number() && x >= 0 && std::isfinite(x.get<float>());
  };
  if (list.empty() || list.size() > 4 || !std::all_of(list.begin(), list.end(), is_scale))
    object.reader.refuse(kKey, "but must be a number of 0 or more, or a list with one for each channel");
  return list.get<std::vector<float>>();
}

void read_semantics(Object semantics, ManifestEntry& entry) {
  for (const std::string_view label : kOtherLabels) {
    const std::string letters = semantics.letters(label);
    if (kLetters.find(letters) == std::string_view::npos)
      semantics.reader.refuse(label, "but must be a run of RGBA, such as RGB or G");
    if (!letters.empty()) entry.semantics.emplace(label, letters);
  }
  for (const std::string_view label : kMaskLabels) {
    const std::string letters = semantics.letters(label);
    if (letters.empty()) continue;
    if (letters.size() > 1 || entry.mask_channel) semantics.reader.refuse(label, "but a mask is one channel");
    entry.mask_channel = kLetters.find(letters);
  }
  semantics.reader.finish();
}

ManifestEntry read_entry(Object object, std::string_view place, const fs::path& folder) {
  const fs::path file = read_file_name(object, place);
  ManifestEntry entry{.file = located(folder, file),
                      .mip = object.number("mipLevel", 0, full_mip_count(kMaxSide, 1) - 1).value_or(0),
                      .swizzle = object.letters("channelSwizzle"),
                      .first_channel = object.number("firstChannel", 0, kMaxChannels - 1),
                      .loss_scale = read_loss_scale(object)};
  const bool is_numbered = entry.mip > 0 && file.stem().extension() == fmt::format(".{}", entry.mip);
  entry.name = object.text("name").value_or((is_numbered ? file.stem() : file).stem().string());
  object.reader.read("isSRGB", entry.is_srgb);
  object.reader.read("verticalFlip", entry.is_flipped);
  const std::string block_format = object.text("bcFormat").value_or("none");
  try {
    entry.block_format = parse_block_format(block_format);
  } catch (const ConfigError&) {
    object.reader.refuse("bcFormat", "but must be none, or BC1 to BC7");
  }
  read_semantics({object.reader.section("semantics"), member(object.json, "semantics")}, entry);
  object.reader.finish();
  return entry;
}

/// Adds what only an entry for mip 0 says. `texture` has settled any guesses.
void describe_map(nlohmann::ordered_json& json, const ManifestEntry& entry, const Texture& texture) {
  if (entry.is_guess && texture.channels() == 1) json["channelSwizzle"] = "R";
  json["firstChannel"] = texture.label.first_channel;
  json["isSRGB"] = texture.label.is_srgb;
  json["bcFormat"] = block_format_name(texture.label.block_format);
  if (std::ranges::any_of(entry.loss_scale, [](float scale) { return scale != 1; }))
    json["lossFunctionScale"] = entry.loss_scale;
  for (const auto& [label, letters] : entry.semantics) json["semantics"][label] = letters;
  if (texture.mask_channel) json["semantics"]["AlphaMask"] = kLetters.substr(*texture.mask_channel, 1);
}

}  // namespace

Manifest parse_manifest(std::string_view text, std::string_view origin, const fs::path& folder,
                        const WarningHandler& warn) {
  const Json json = parse_json_object(text, origin, "a manifest");
  Object root{ConfigReader(text, origin, warn), json};
  Manifest manifest{.width = root.number("width", 1, kMaxSide).value_or(0),
                    .height = root.number("height", 1, kMaxSide).value_or(0)};
  for (const ConfigReader& reader : root.reader.sections("textures")) {
    const size_t index = manifest.entries.size();
    manifest.entries.push_back(read_entry({reader, member(json, "textures")[index]},
                                          fmt::format("{}: textures[{}]", origin, index), folder));
  }
  root.reader.finish();
  if (manifest.entries.empty()) {
    throw ConfigError(fmt::format(
        R"({}: lists no textures; a manifest is like {{"textures": [{{"fileName": "Color.png"}}]}})",
        origin));
  }
  return manifest;
}

Manifest read_manifest(const fs::path& path, const WarningHandler& warn) {
  return parse_manifest(io::read_file(path, ConfigReader::kMaxBytes), path.string(), path.parent_path(),
                        warn);
}

void save_manifest(const fs::path& path, const Manifest& manifest, const Material& material) {
  nlohmann::ordered_json root = {{"width", material.width()}, {"height", material.height()}};
  for (size_t maps = 0; const ManifestEntry& entry : manifest.entries) {
    const fs::path file = proximate(absolute(entry.file), absolute(path).parent_path());
    nlohmann::ordered_json json = {{"fileName", file.generic_string()}, {"name", entry.name}};
    if (!entry.swizzle.empty()) json["channelSwizzle"] = entry.swizzle;
    if (entry.is_flipped) json["verticalFlip"] = true;
    if (entry.mip > 0) json["mipLevel"] = entry.mip;
    if (entry.mip == 0) describe_map(json, entry, material.textures.at(maps++));
    root["textures"].push_back(std::move(json));
  }
  // Names need not be valid UTF-8.
  io::write_file(path, root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace warpfuse::texture
