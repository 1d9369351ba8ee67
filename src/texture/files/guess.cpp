// Tells what a map is from its file's name.
#include <algorithm>
#include <cctype>

#include "base/letter_case.h"
#include "base/text.h"
#include "texture/files/names.h"
#include "warpfuse/texture/manifest.h"

namespace warpfuse::texture {
namespace {

namespace fs = std::filesystem;

struct Role {
  /// Of the manifest's semantics, or empty for several quantities in one image.
  std::string_view label;
  std::string_view letters;
  bool is_srgb;
  std::string_view words;
};

constexpr Role kRoles[] = {
    {"", "", false, "orm arm rma mra maskmap metallicroughness metalrough"},
    {"SpecularColor", "RGB", true, "specularcolor specular spec"},
    {"Emissive", "RGB", true, "emissivecolor emissioncolor emissive emission emit e"},
    {"Albedo", "RGB", true, "albedo diffuse color colour alb diff col bc d"},
    {"Normal", "RGB", false, "normal normals normalgl normaldx nrm nor norm n"},
    {"Roughness", "R", false, "roughness rough rgh r"},
    {"Glossiness", "R", false, "glossiness smoothness gloss"},
    {"Metalness", "R", false, "metalness metallic metal m"},
    {"Occlusion", "R", false, "occlusion ao occ"},
    {"Displacement", "R", false, "displacement height displ disp bump h"},
    {"Transmission", "R", false, "transmission translucency"},
    {"AlphaMask", "R", false, "opacity alpha mask"},
};

/// "T_OldBrick02_ARM" has t, old, brick, 02 and arm.
std::vector<std::string> words_of(const std::string& name) {
  std::string spaced;
  for (unsigned char before = ' '; const unsigned char c : name) {
    if ((std::isupper(c) && std::islower(before)) || !std::isdigit(c) != !std::isdigit(before)) spaced += ' ';
    spaced += std::isalnum(c) ? c : ' ';
    before = c;
  }
  std::vector<std::string> words = split(lower_case(spaced), ' ');
  std::erase(words, "");
  return words;
}

/// The last word that means something decides, since "Metal_Plates_Color_2K" is a colour. Null if none does.
const Role* role_of(const std::string& name) {
  constexpr size_t kUnmistakableLetters = 6;
  const std::vector<std::string> words = words_of(name);
  for (size_t i = words.size(); i-- > 0;) {
    const auto matches = [&](const std::string& known) {
      if (known.size() == 1) return words[i] == known && i > 0 && i + 1 == words.size();
      return words[i] == known || (i > 0 && words[i - 1] + words[i] == known) ||
             (known.size() >= kUnmistakableLetters && words[i].ends_with(known)) ||
             words[i] == "base" + known || words[i] == known + "map";
    };
    for (const Role& role : kRoles)
      if (std::ranges::any_of(split(role.words, ' '), matches)) return &role;
  }
  return nullptr;
}

void drop_common_start(std::vector<std::string>& names) {
  for (;;) {
    const size_t separator = names.front().find_first_of("_-. ");
    if (separator == std::string::npos) return;
    const std::string word = names.front().substr(0, separator + 1);
    const auto has_it = [&](const std::string& name) { return name.starts_with(word) && name != word; };
    if (!std::ranges::all_of(names, has_it)) return;
    for (std::string& name : names) name.erase(0, word.size());
  }
}

/// Leaves names that mean nothing to us alone, since "tile_1" says more than "1".
void shorten_names(std::vector<ManifestEntry>& entries) {
  std::vector<std::string> names(entries.size());
  std::ranges::transform(entries, names.begin(), &ManifestEntry::name);
  for (int end = 0; end < 2; ++end) {
    drop_common_start(names);
    for (std::string& name : names) std::ranges::reverse(name);
  }
  if (std::ranges::none_of(names, role_of) || distinct(names) != names) return;
  for (size_t i = 0; i < names.size(); ++i) entries[i].name = names[i];
}

/// A map of its own comes before a colour's alpha.
void choose_mask(std::vector<ManifestEntry>& entries) {
  for (const auto& [label, channel] : {std::pair("AlphaMask", 0), std::pair("Albedo", 3)}) {
    for (ManifestEntry& entry : entries) {
      if (!entry.semantics.contains(label)) continue;
      entry.mask_channel = channel;
      return;
    }
  }
}

}  // namespace

Manifest guess_manifest(const std::vector<fs::path>& images, bool keeps_file_names) {
  Manifest manifest;
  for (const fs::path& image : images) {
    ManifestEntry entry{.file = image, .name = image.stem().string(), .is_guess = true};
    if (const Role* role = role_of(entry.name); role != nullptr && !role->label.empty()) {
      entry.is_srgb = role->is_srgb;
      entry.semantics.emplace(role->label, role->letters);
    }
    manifest.entries.push_back(std::move(entry));
  }
  choose_mask(manifest.entries);
  for (ManifestEntry& entry : manifest.entries) entry.semantics.erase("AlphaMask");
  if (!keeps_file_names && images.size() > 1) shorten_names(manifest.entries);
  return manifest;
}

}  // namespace warpfuse::texture
