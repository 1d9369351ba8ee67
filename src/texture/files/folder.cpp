// Finds images, mips and materials in folders.
#include <fmt/core.h>

#include <algorithm>

#include "base/letter_case.h"
#include "base/text.h"
#include "warpfuse/texture/manifest.h"

namespace warpfuse::texture {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kReadable[] = {".png", ".jpg", ".jpeg", ".exr", ".hdr", ".tga", ".bmp"};
constexpr std::string_view kUnreadable[] = {".tif", ".tiff", ".dds", ".ktx", ".ktx2", ".webp", ".avif"};

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

bool is_folder(const fs::path& path) {
  std::error_code absent;
  return is_directory(path, absent);
}

std::vector<fs::path> contents_of(const fs::path& folder) try {
  std::vector<fs::path> paths;
  for (const fs::path& path : fs::directory_iterator(folder))
    if (!path.filename().string().starts_with('.')) paths.push_back(path);
  std::ranges::sort(paths);
  return paths;
} catch (const fs::filesystem_error& error) {
  throw FileError(fmt::format("cannot read the folder '{}': {}", folder.string(), error.code().message()));
}

bool holds_material(const fs::path& folder) try {
  return manifest_in(folder) || !images_in(folder).empty();
} catch (const FileError&) {
  return true;  // It fails when its turn comes, and the others go ahead.
}

}  // namespace

bool has_image_extension(const fs::path& path) {
  return std::ranges::count(kReadable, extension_of(path)) > 0;
}

std::vector<fs::path> images_in(const fs::path& folder, const WarningHandler& warn) {
  std::vector<fs::path> images;
  for (const fs::path& path : contents_of(folder)) {
    if (has_image_extension(path) && !is_folder(path)) images.push_back(path);
    if (warn && std::ranges::count(kUnreadable, extension_of(path)) > 0)
      warn(fmt::format("'{}' is left out; to have it, convert it to PNG or EXR", path.string()));
  }
  return images;
}

std::optional<fs::path> manifest_in(const fs::path& folder) {
  for (const fs::path& path : contents_of(folder))
    if (lower_case(path.filename().string()) == "manifest.json") return path;
  return std::nullopt;
}

std::vector<fs::path> materials_in(const fs::path& folder) {
  std::vector<fs::path> paths = contents_of(folder);
  std::erase_if(paths, [](const fs::path& path) {
    return is_folder(path) ? path.filename() == "mips" || !holds_material(path)
                           : extension_of(path) != ".json";
  });
  return paths;
}

void add_mip_files(Manifest& manifest) {
  for (const ManifestEntry& map : std::vector(manifest.entries)) {
    const fs::path folder = map.file.parent_path() / "mips";
    if (map.mip > 0 || !is_folder(folder)) continue;
    const auto mips_named = [&](const fs::path& name) {
      std::vector<ManifestEntry> mips;
      for (const fs::path& file : images_in(folder)) {
        if (file.stem().stem() != name || !file.stem().has_extension()) continue;
        const int64_t level = whole_number(file.stem().extension().string().substr(1)).value_or(0);
        const auto is_listed = [&](const ManifestEntry& e) { return e.name == map.name && e.mip == level; };
        if (level < 1 || level > kMaxSide || std::ranges::any_of(manifest.entries, is_listed)) continue;
        mips.push_back({file, map.name, static_cast<int>(level), "", map.is_flipped});
      }
      return mips;
    };
    std::vector<ManifestEntry> mips = mips_named(map.file.stem());
    if (mips.empty()) mips = mips_named(map.name);
    manifest.entries.insert(manifest.entries.end(), mips.begin(), mips.end());
  }
}

}  // namespace warpfuse::texture
