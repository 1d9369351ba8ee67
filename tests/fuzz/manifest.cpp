#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "fuzz/target.h"
#include "warpfuse/texture/material_files.h"

namespace warpfuse::fuzz {
namespace {

std::filesystem::path folder_of_maps() {
  std::filesystem::create_directories(scratch_path("maps/mips"));
  as_file(io::encode_png({2, 2, 4, std::vector<uint8_t>(16, 7)}), "maps/a.png");
  as_file(io::encode_png({3, 1, 1, std::vector<uint16_t>(3, 7)}), "maps/b.png");
  as_file(io::encode_png({1, 1, 3, std::vector<uint8_t>(3, 7)}), "maps/mips/b.1.png");
  return scratch_path("maps");
}

/// A manifest may name any file, but a fuzzer should touch only its own.
bool may_leave_its_folder(std::string_view text) {
  const std::string plain = parse_json(text, "manifest").dump();
  return std::ranges::any_of(std::array{"..", R"("/)", R"("\\)"},
                             [&](const char* sign) { return plain.find(sign) != std::string::npos; });
}

void read_texture_manifest(std::string_view text) {
  static const std::filesystem::path folder = folder_of_maps();
  if (may_leave_its_folder(text)) return;
  const auto ignore = [](const std::string& /*warning*/) {};
  texture::Manifest manifest = texture::parse_manifest(text, "manifest", folder, ignore);
  add_mip_files(manifest);
  if (std::max(manifest.width, manifest.height) < 40) check(load_material(manifest, 1, ignore));
}

std::vector<std::string> manifest_seeds() {
  return {R"({"width": 2, "height": 4, "textures": [{"fileName": "b.png"},
              {"fileName": "a.png", "name": "c", "isSRGB": true, "channelSwizzle": "BRA", "firstChannel": 3,
               "verticalFlip": true, "bcFormat": "BC3", "lossFunctionScale": [1, 2, 0.5],
               "semantics": {"Albedo": "RG", "Mask": "B"}}]})",
          R"({"textures": [{"fileName": "B.PNG", "name": "b", "lossFunctionScale": 2},
              {"fileName": "mips\\b.1.png", "mipLevel": 1}]})"};
}

const Target kManifest("manifest", read_texture_manifest, manifest_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
