// Manifests as JSON.
#include "warpfuse/texture/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/config_reader.h"
#include "base/letter_case.h"
#include "warpfuse/io/file.h"
#include "warpfuse/texture/blocks.h"

namespace warpfuse::texture {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLetters = "RGBA";
constexpr std::string_view kMaskLabels[] = {"AlphaMask", "Alpha", "Mask"};
constexpr std::string_view kOtherLabels[] = {
    "Albedo",   "Normal",    "Roughness", "Glossiness",   "SpecularColor", "Transmission", "Metalness",
    "Metallic", "Occlusion", "AO",        "Displacement", "Displ",         "Emissive",     "Emission"};
constexpr size_t kMaxPathBytes = 4096;
// Each costs a look at the disk, through all of those before it.
constexpr int kMaxPathFolders = 64;

std::string text_or(ConfigReader& reader, std::string_view key, std::string text) {
  reader.read(key, text);
  return text;
}

std::optional<int> number_within(ConfigReader& reader, std::string_view key, int low, int high) {
  if (!reader.has(key)) return std::nullopt;
  int value = 0;
  reader.read(key, value);
  if (value < low || value > high) reader.refuse(key, fmt::format("but must be from {} to {}", low, high));
  return value;
}

/// In capitals, and empty if the key is absent.
std::string channel_letters(ConfigReader& reader, std::string_view key) {
  std::string value = lower_case(text_or(reader, key, ""));
  if (value.size() > 4 || value.find_first_not_of("rgba") != std::string::npos)
    reader.refuse(key, "but must be one to four of the letters R, G, B and A");
  for (char& letter : value) letter += 'A' - 'a';
  return value;
}

/// The one in `folder` whose name differs from `name` only in letter case, or else `name`.
fs::path spelt_as_in(const fs::path& folder, const fs::path& name) {
  std::vector<fs::path> alike;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    if (equal_in_any_case(entry.path().filename().string(), name.string()))
      alike.push_back(entry.path().filename());
  }
  return alike.size() == 1 ? alike.front() : name;
}

/// The file that Windows would open.
fs::path located(fs::path path, const fs::path& name) {
  std::error_code unreadable;
  for (const fs::path& part : name) path /= exists(path / part, unreadable) ? part : spelt_as_in(path, part);
  return path;
}

fs::path read_file_name(ConfigReader& reader, std::string_view place) {
  std::string name = text_or(reader, "fileName", "");
  if (name.empty()) throw ConfigError(fmt::format("{} has no fileName; give the path of its image", place));
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    reader.refuse("fileName", R"(in which JSON takes \ for an escape; write / or \\ between folders)");
  std::ranges::replace(name, '\\', '/');
  if (name.size() > kMaxPathBytes || std::ranges::count(name, '/') > kMaxPathFolders) {
    reader.refuse("fileName", fmt::format("but a path has at most {} bytes and {} folders", kMaxPathBytes,
                                          kMaxPathFolders));
  }
  return name;
}

std::vector<float> read_loss_scale(ConfigReader& reader) {
  constexpr std::string_view kKey = "lossFunctionScale";
  std::vector<float> scales = {1};
  reader.has_list(kKey) ? reader.read(kKey, scales) : reader.read(kKey, scales.front());
  if (scales.empty() || scales.size() > 4 || std::ranges::min(scales) < 0)
    reader.refuse(kKey, "but must be a number of 0 or more, or a list with one for each channel");
  return scales;
}

void read_semantics(ConfigReader semantics, ManifestEntry& entry) {
  for (const std::string_view label : kOtherLabels) {
    const std::string letters = channel_letters(semantics, label);
    if (kLetters.find(letters) == std::string_view::npos)
      semantics.refuse(label, "but must be a run of RGBA, such as RGB or G");
    if (!letters.empty()) entry.semantics.emplace(label, letters);
  }
  for (const std::string_view label : kMaskLabels) {
    const std::string letters = channel_letters(semantics, label);
    if (letters.empty()) continue;
    if (letters.size() > 1 || entry.mask_channel) semantics.refuse(label, "but a mask is one channel");
    entry.mask_channel = kLetters.find(letters);
  }
  semantics.finish();
}

ManifestEntry read_entry(ConfigReader& reader, std::string_view place, const fs::path& folder) {
  const fs::path file = read_file_name(reader, place);
  ManifestEntry entry{
      .file = located(folder, file),
      .mip = number_within(reader, "mipLevel", 0, full_mip_count(kMaxSide, 1) - 1).value_or(0),
      .swizzle = channel_letters(reader, "channelSwizzle"),
      .first_channel = number_within(reader, "firstChannel", 0, kMaxChannels - 1),
      .loss_scale = read_loss_scale(reader)};
  const bool is_numbered = entry.mip > 0 && file.stem().extension() == fmt::format(".{}", entry.mip);
  entry.name = text_or(reader, "name", (is_numbered ? file.stem() : file).stem().string());
  reader.read("isSRGB", entry.is_srgb);
  reader.read("verticalFlip", entry.is_flipped);
  const std::string block_format = text_or(reader, "bcFormat", "none");
  try {
    entry.block_format = parse_block_format(block_format);
  } catch (const ConfigError&) {
    reader.refuse("bcFormat", "but must be none, or BC1 to BC7");
  }
  read_semantics(reader.section("semantics"), entry);
  reader.finish();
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
  ConfigReader root(text, origin, warn);
  Manifest manifest{.width = number_within(root, "width", 1, kMaxSide).value_or(0),
                    .height = number_within(root, "height", 1, kMaxSide).value_or(0)};
  std::vector<ConfigReader> textures = root.sections("textures");
  if (const int most = kMaxChannels * full_mip_count(kMaxSide, 1); std::ssize(textures) > most) {
    throw ConfigError(
        fmt::format("{}: lists {} textures, but a set holds {} maps, and {} with all their mips", origin,
                    textures.size(), kMaxChannels, most));
  }
  for (ConfigReader& texture : textures) {
    const std::string place = fmt::format("{}: textures[{}]", origin, manifest.entries.size());
    manifest.entries.push_back(read_entry(texture, place, folder));
  }
  root.finish();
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
  io::write_file(path, root.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

}  // namespace warpfuse::texture
