#pragma once

#include <gmock/gmock.h>

#include "io/fixture.h"
#include "warpfuse/texture/material_files.h"

namespace warpfuse::texture {

using io::bytes_image;
using io::random_image;

/// Matches a call that throws an Error with all of `words` in its message.
template <class... Words>
auto refused(Words... words) {
  return ::testing::ThrowsMessage<Error>(::testing::AllOf(::testing::HasSubstr(words)...));
}

inline bool operator==(const Texture& a, const Texture& b) {
  return a.label == b.label && a.mips == b.mips && a.loss_scale == b.loss_scale &&
         a.mask_channel == b.mask_channel;
}

inline std::vector<std::string> names_of(const Material& material) {
  std::vector<std::string> names;
  names.reserve(material.textures.size());
  for (const Texture& texture : material.textures) names.push_back(texture.label.name);
  return names;
}

class FilesTest : public ::testing::Test {
 protected:
  void put(const std::string& name, const io::Image& image) const {
    io::create_folder((folder_ / name).parent_path());
    io::write_file(folder_ / name, image.bit_depth() == 32 ? io::encode_exr(image) : io::encode_png(image));
  }

  Material load(const Manifest& manifest) { return load_material(manifest, 2, note_); }
  Manifest parse(const std::string& text) { return parse_manifest(text, "m.json", folder_.path(), note_); }
  /// From the inside of a manifest's list.
  Material load(const std::string& entries) { return load(parse(R"({"textures": [)" + entries + "]}")); }
  auto loading(const std::string& entries) {
    return [this, entries] { load(entries); };
  }

  void expect_saved_manifest_loads(const Manifest& manifest, const Material& material) {
    io::create_folder(folder_ / "elsewhere");
    save_manifest(folder_ / "elsewhere/saved.json", manifest, material);
    EXPECT_EQ(load(read_manifest(folder_ / "elsewhere/saved.json", note_)).textures, material.textures);
  }

  testing::TemporaryDirectory folder_;
  std::vector<std::string> notices_;
  WarningHandler note_ = [this](const std::string& text) { notices_.push_back(text); };
};

}  // namespace warpfuse::texture
