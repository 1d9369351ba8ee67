#include "texture_files/fixture.h"

namespace warpfuse::texture {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using FolderTest = FilesTest;

std::vector<std::string> guessed_names(const std::vector<std::filesystem::path>& files, bool keeps = false) {
  std::vector<std::string> names;
  for (const ManifestEntry& entry : guess_manifest(files, keeps).entries) names.push_back(entry.name);
  return names;
}

TEST(Guess, KnowsTheUsualNames) {
  for (const char* name :
       {"Color.png", "MetalPlates013_1K-JPG_Color.jpg", "rough_wood_diff_4k.jpg", "T_Rock_D.tga",
        "brickalbedo.png", "helmet_baseColor.png", "wall basecolor.png", "Lamp_Emissive.png"})
    EXPECT_TRUE(guess_manifest({name}).entries[0].is_srgb) << name;
  for (const char* name : {"ColorTiles_NormalGL.png", "color_wall_nor_gl_1k.png", "Color_Rock_ARM.png",
                           "d.png", "Colour_Chart_Roughness.png", "protocol.png", "T_Rock_N.png"})
    EXPECT_FALSE(guess_manifest({name}).entries[0].is_srgb) << name;
  EXPECT_FALSE(guess_manifest({"Rock_MaskMap.png"}).entries[0].mask_channel);
}

TEST(Guess, NamesLoseWhatTheyShare) {
  EXPECT_THAT(guessed_names({"oak_diff_1k.png", "oak_nor_gl_1k.png"}), ElementsAre("diff", "nor_gl"));
  EXPECT_THAT(guessed_names({"oak_diff.png", "oak_ao.png"}, true), ElementsAre("oak_diff", "oak_ao"));
  EXPECT_THAT(guessed_names({"oak_diff.png"}), ElementsAre("oak_diff"));
  EXPECT_THAT(guessed_names({"tile_1.png", "tile_2.png"}), ElementsAre("tile_1", "tile_2"));
}

TEST_F(FolderTest, TheImagesSettleTheGuesses) {
  put("Leaf_Color.png", random_image<uint8_t>(2, 1, 4));
  put("Leaf_Emissive.exr", {2, 1, 1, std::vector<float>{0, 9}});
  put("Leaf_Height.png", random_image<uint16_t>(2, 1, 3));
  put("Leaf_Roughness.png", bytes_image(2, 1, 3, {1, 1, 1, 2, 2, 2}));
  io::write_file(folder_ / "._Leaf_Color.png", "resource fork");
  io::write_file(folder_ / "Leaf_Normal.tif", "");
  const Manifest manifest = guess_manifest(images_in(folder_.path(), note_));
  const Material material = load(manifest);
  EXPECT_THAT(notices_, ElementsAre(HasSubstr("Leaf_Normal.tif")));
  ASSERT_THAT(names_of(material), ElementsAre("Color", "Emissive", "Height", "Roughness"));
  EXPECT_EQ(material.textures[0].label, (Label{"Color", 0, true, BlockFormat::kBc7}));
  EXPECT_EQ(material.textures[0].mask_channel, 3);
  EXPECT_EQ(material.textures[1].label, (Label{"Emissive", 4}));
  EXPECT_EQ(material.textures[2].channels(), 3);
  EXPECT_EQ(material.textures[3],
            (Texture{{"Roughness", 8, false, BlockFormat::kBc4}, {bytes_image(2, 1, 1, {1, 2})}}));
  expect_saved_manifest_loads(manifest, material);

  put("Leaf_Opacity.png", bytes_image(2, 1, 3, {0, 0, 0, 255, 255, 255}));
  const Material masked = load(guess_manifest(images_in(folder_.path())));
  EXPECT_FALSE(masked.textures[0].mask_channel);
  EXPECT_EQ(masked.textures[3].mask_channel, 0);
}

TEST_F(FolderTest, FindsMipsByTheFilesNameOrTheMaps) {
  put("oak_color.png", random_image<uint8_t>(4, 4, 3));
  put("oak_ao.png", random_image<uint8_t>(4, 4, 1));
  put("mips/oak_color.01.png", random_image<uint8_t>(2, 2, 3, 2));
  put("mips/ao.2.png", random_image<uint8_t>(1, 1, 1, 3));
  put("mips/ao.old.png", random_image<uint8_t>(1, 1, 1));
  Manifest manifest = guess_manifest(images_in(folder_.path()));
  add_mip_files(manifest);
  const Material material = load(manifest);
  ASSERT_EQ(material.mips(), 3);
  EXPECT_EQ(material.textures[0].mips[2], random_image<uint8_t>(1, 1, 1, 3));
  EXPECT_EQ(material.textures[1].mips[1], random_image<uint8_t>(2, 2, 3, 2));
  expect_saved_manifest_loads(manifest, material);
}

TEST_F(FolderTest, ListsMaterials) {
  for (const char* name : {"a/x.png", "mips/x.1.png", ".cache/x.png", "deep/er/x.png"})
    put(name, random_image<uint8_t>(1, 1, 1));
  io::create_folder(folder_ / "b");
  io::write_file(folder_ / "b/MANIFEST.JSON", "");
  io::write_file(folder_ / "c.json", "");
  EXPECT_THAT(materials_in(folder_.path()), ElementsAre(folder_ / "a", folder_ / "b", folder_ / "c.json"));
  EXPECT_THAT([&] { images_in(folder_ / "absent"); }, refused("absent"));
}

}  // namespace
}  // namespace warpfuse::texture
