#include <cmath>
#include <set>

#include "base/letter_case.h"
#include "texture_files/fixture.h"
#include "warpfuse/texture/mips.h"
#include "warpfuse/texture/report.h"

namespace warpfuse::texture {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class SaveTest : public FilesTest {
 protected:
  SaveTest() { generate_mips(material_); }

  std::vector<std::string> save(const SaveOptions& options) {
    std::vector<std::string> names;
    for (const ManifestEntry& entry :
         save_images(material_, folder_ / "new/out", options, 2, note_).entries) {
      EXPECT_TRUE(exists(entry.file));
      names.push_back(entry.file.filename());
    }
    return names;
  }

  Material material_{
      {{{"Color", 0, true, BlockFormat::kBc1}, {random_image<uint8_t>(5, 3, 4)}, {1, 1, 1, 4}, 3},
       {{"Slope", 7}, {random_image<uint16_t>(5, 3, 2)}},
       {{"Glow", 4}, {{5, 3, 1, std::vector<float>(15, 7.25F)}}}}};
};

TEST_F(SaveTest, WhatIsSavedLoadsAgain) {
  material_.textures[2].label.name = "Slope";
  material_.textures[1].mips[1] = random_image<uint16_t>(2, 1, 2);
  expect_saved_manifest_loads(save_images(material_, folder_ / "out", {.saves_mips = true}), material_);
  EXPECT_TRUE(exists(folder_ / "out/mips/Slope_2.2.exr"));
}

TEST_F(SaveTest, ChoosesOrConvertsFormats) {
  EXPECT_THAT(save({}), ElementsAre("Color.png", "Slope.png", "Glow.exr"));
  EXPECT_THAT(save({ImageFormat::kExr}), ElementsAre("Color.exr", "Slope.exr", "Glow.exr"));
  EXPECT_EQ(std::get<2>(io::read_image(folder_ / "new/out/Color.exr").samples)[0],
            std::get<0>(material_.textures[0].mips[0].samples)[0] / 255.0F);
  EXPECT_THAT(save({ImageFormat::kTga}), ElementsAre("Color.tga", "Slope.tga", "Glow.tga"));
  EXPECT_EQ(io::read_image(folder_ / "new/out/Color.tga"), material_.textures[0].mips[0]);
  EXPECT_EQ(io::read_image(folder_ / "new/out/Slope.tga").channels, 2);
  EXPECT_THAT(notices_, ElementsAre(AllOf(HasSubstr("Glow"), HasSubstr("clamps"))));
}

TEST_F(SaveTest, FollowsEachMapsAdviceOnBlocks) {
  EXPECT_THAT(save({.block_format = std::nullopt, .saves_mips = true}),
              ElementsAre("Color.dds", "Slope.dds", "Glow.exr", "Glow.1.exr", "Glow.2.exr"));
  EXPECT_THAT(notices_, ElementsAre(HasSubstr("BC1 holds 3 of the 4"), HasSubstr("BC6")));
  EXPECT_THAT([&] { save({.block_format = BlockFormat::kBc6}); }, refused("BC6"));
}

TEST_F(SaveTest, BlockQualityCountsOnlyTheChannelsHeld) {
  const Material flat{
      {{.label = {.block_format = BlockFormat::kBc5}, .mips = {bytes_image(1, 1, 3, {9, 99, 255})}}}};
  EXPECT_THAT(block_quality(flat, std::nullopt), ::testing::FieldsAre(INFINITY, 8));
  EXPECT_LT(block_quality(material_, BlockFormat::kBc1).psnr,
            block_quality(material_, BlockFormat::kBc7).psnr);
}

TEST_F(SaveTest, EveryNameGetsItsOwnFileInTheFolder) {
  const std::vector<std::string> names = {"../up",
                                          "/tmp/root",
                                          "..\\up",
                                          "..",
                                          "",
                                          "a",
                                          "A",
                                          "a_2",
                                          "C:x",
                                          "NUL",
                                          "mips",
                                          "_",
                                          "é ü",
                                          {"x\0y", 3},
                                          std::string(255, 'n'),
                                          std::string(254, 'n')};
  Material material;
  for (int channel = 0; const std::string& name : names)
    material.textures.push_back(
        {{name, channel++}, {random_image<uint8_t>(2, 1, 1, material.textures.size())}});
  generate_mips(material);
  const Manifest saved = save_images(material, folder_ / "out", {.saves_mips = true});

  std::set<std::string> files;
  for (const fs::path& path : fs::recursive_directory_iterator(folder_.path())) {
    if (is_directory(path)) continue;
    EXPECT_THAT(path.parent_path(), ::testing::AnyOf(folder_ / "out", folder_ / "out/mips"));
    files.insert(lower_case(path));
  }
  EXPECT_EQ(files.size(), 2 * names.size());
  EXPECT_EQ(saved.entries[2 * 7].file.filename(), "a_2.png");
  EXPECT_EQ(saved.entries[2 * 12].file.filename(), "é ü.png");
  expect_saved_manifest_loads(saved, material);
}

TEST_F(SaveTest, AReportKeepsNamesAsText) {
  material_.textures[0].label.name = "<script>&";
  const std::string page = report_page(material_, material_, "<i>", "<u>");
  EXPECT_THAT(page, AllOf(HasSubstr("&#60;script&#62;&#38;: inf dB"), HasSubstr("alpha: error"),
                          HasSubstr("base64,iVBORw0KGgo"), Not(::testing::ContainsRegex("<(script|i|u)>"))));
}

TEST(Report, StaysSmallAndClosesInOnTheWorst) {
  const Material source{{{.mips = {random_image<uint8_t>(960, 960, 4)}}}};
  Material result = source;
  std::fill_n(&std::get<0>(result.textures[0].mips[0].samples)[4 * (500 * 960 + 192)], 4 * 96, 0);
  const std::string page = report_page(source, result, "", "");
  EXPECT_LT(page.size(), 2'000'000);
  EXPECT_NE(page.find("96x96 from (192, 480)"), std::string::npos);
}

}  // namespace
}  // namespace warpfuse::texture
