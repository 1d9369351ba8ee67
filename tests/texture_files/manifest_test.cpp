#include <fmt/core.h>

#include "texture_files/fixture.h"

namespace warpfuse::texture {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ManifestTest : public FilesTest {
 protected:
  ManifestTest() {
    put("rgba.png", bytes_image(1, 2, 4, {1, 2, 3, 4, 5, 6, 7, 8}));
    put("grey.png", bytes_image(1, 2, 1, {10, 20}));
  }
};

TEST_F(ManifestTest, ReadsEveryKey) {
  const Manifest manifest = parse(R"({"width": 1, "height": 2, "textures": [
    {"fileName": "grey.png"},
    {"fileName": "rgba.png", "name": "Leaf", "isSRGB": true, "channelSwizzle": "BRA", "firstChannel": 0,
     "verticalFlip": true, "bcFormat": "BC3", "lossFunctionScale": [1, 2, 0.5], "mipLevel": 0,
     "semantics": {"ALBEDO": "RG", "mask": "b"}},
    {"fileName": "grey.png", "name": "Far", "firstChannel": 5, "lossFunctionScale": 3, "channelSwizzle": "RG"}]})");
  const Material material = load(manifest);
  EXPECT_THAT(material.textures,
              ElementsAre(Texture{{"grey", 3}, {bytes_image(1, 2, 1, {10, 20})}},
                          Texture{{"Leaf", 0, true, BlockFormat::kBc3},
                                  {bytes_image(1, 2, 3, {7, 5, 8, 3, 1, 4})},
                                  {1, 2, 0.5, 1},
                                  2},
                          Texture{{"Far", 5}, {bytes_image(1, 2, 2, {10, 10, 20, 20})}, {3, 3, 1, 1}}));
  expect_saved_manifest_loads(manifest, material);
  EXPECT_THAT(notices_, IsEmpty());
}

TEST_F(ManifestTest, TakesWhatWindowsWrites) {
  put("Maps/Rough.png", random_image<uint16_t>(3, 2, 1));
  const Material plain = load(R"({"fileName": "Maps/Rough.png", "name": "R", "bcFormat": "BC4"})");
  EXPECT_EQ(load(parse("\xef\xbb\xbf{\r\n// A comment\r\n\"Textures\": [\r\n"
                       R"({"FILENAME": ".\\maps\\rough.PNG", "Name": "R", "bcformat": "bc4"}]})"))
                .textures,
            plain.textures);
  put("Mes cartes/Rugosité.png", random_image<uint16_t>(3, 2, 1));
  EXPECT_EQ(load(R"({"fileName": "mes cartes\\rugosit\u00e9.png", "name": "R", "bcFormat": "BC4"})").textures,
            plain.textures);
  EXPECT_THAT(loading(R"({"fileName": "Mes cartes/Rugosite\u0301.png"})"), refused("no file", "accents"));
  EXPECT_THAT(loading(R"({"fileName": "Maps\rough.png"})"), refused("textures[0].fileName", "escape"));
  EXPECT_THAT(loading(R"({"fileName": "Maps\Rough.png"})"), refused("m.json", "backslash"));
}

TEST_F(ManifestTest, WarnsOfUnknownKeysAndLabels) {
  load(R"({"fileName": "grey.png", "sRGB": true, "semantics": {"Rougness": "R"}})");
  EXPECT_THAT(notices_, ElementsAre(AllOf(HasSubstr("Rougness"), HasSubstr("Roughness")),
                                    AllOf(HasSubstr("textures[0].sRGB"), HasSubstr("isSRGB"))));
}

TEST_F(ManifestTest, NamesTheKeyOfABadValue) {
  for (const auto& [key, value] :
       std::vector<std::pair<std::string, std::string>>{{"name", "7"},
                                                        {"isSRGB", R"("yes")"},
                                                        {"channelSwizzle", R"("XY")"},
                                                        {"channelSwizzle", R"("RGBAR")"},
                                                        {"firstChannel", "16"},
                                                        {"mipLevel", "-1"},
                                                        {"bcFormat", R"("BC9")"},
                                                        {"lossFunctionScale", "-1"},
                                                        {"lossFunctionScale", "[1, 2]"},
                                                        {"semantics", R"({"Normal": "RB"})"},
                                                        {"semantics", R"({"Alpha": "RG"})"}}) {
    EXPECT_THAT(loading(fmt::format(R"({{"fileName": "grey.png", "{}": {}}})", key, value)), refused(key));
  }
  EXPECT_THAT(loading("{}"), refused("textures[0]", "fileName"));
  EXPECT_THAT(loading(""), refused("m.json", "no textures"));
  EXPECT_THAT([&] { parse(R"({"width": 16385})"); }, refused("width", "16384"));
}

TEST_F(ManifestTest, NamesTheEncodingOfTextThatIsNotUtf8) {
  using namespace std::string_literals;
  EXPECT_THAT([&] { parse("\xff\xfe{\0}\0"s); }, refused("m.json", "UTF-16"));
  EXPECT_THAT([&] { parse("{}\0 and more"s); }, refused("zero byte"));
  EXPECT_THAT(loading("{\"fileName\": \"caf\xe9.png\"}"), refused("line 1", "UTF-8", "caf?."));
}

TEST_F(ManifestTest, RefusesMoreThanAnySetNeeds) {
  std::string entries = "{}";
  for (int i = 0; i < 240; ++i) entries += ",{}";
  EXPECT_THAT(loading(entries), refused("241 textures", "240"));
  for (int i = 241; i < 4097; ++i) entries += ",{}";
  EXPECT_THAT(loading(entries), refused("textures is", "4096 objects"));
  EXPECT_THAT(loading(R"({"fileName": ")" + std::string(4097, 'a') + "\"}"), refused("fileName", "4096"));
  EXPECT_THAT(loading(R"({"fileName": "a)" + std::string(65, '/') + "b\"}"), refused("64 folders"));
}

TEST_F(ManifestTest, NamesTheMapAtFault) {
  io::write_file(folder_ / "cut.png", io::read_file(folder_ / "rgba.png", 1000).substr(0, 50));
  put("long.png", random_image<uint8_t>(kMaxSide + 1, 1, 1));
  EXPECT_THAT(loading(R"({"fileName": "cut.png"}, {"fileName": "absent.png", "name": "Gloss"})"),
              refused("Gloss", "absent.png"));
  EXPECT_THAT(loading(R"({"fileName": "cut.png"})"), refused("cut.png", "truncated"));
  EXPECT_THAT(loading(R"({"fileName": "grey.png"}, {"fileName": "long.png"})"), refused("long", "16384"));
  EXPECT_THAT(loading(R"({"fileName": "grey.png", "channelSwizzle": "A"})"),
              refused("grey.png", "channel A"));
  EXPECT_THAT(loading(R"({"fileName": "grey.png", "semantics": {"Mask": "A"}})"), refused("grey", "mask"));
  EXPECT_THAT(
      loading(R"({"fileName": "rgba.png", "firstChannel": 1}, {"fileName": "grey.png", "firstChannel": 2})"),
      refused("rgba", "grey", "channel 2"));
  EXPECT_THAT(loading(R"({"fileName": "rgba.png", "firstChannel": 13})"),
              refused("rgba", "too many channels"));
}

TEST_F(ManifestTest, HoldsSixteenChannelsAndNoMore) {
  const auto four = [](const std::string& entry) { return fmt::format("{0}, {0}, {0}, {0}", entry); };
  const std::string full = four(R"({"fileName": "rgba.png"})");
  EXPECT_EQ(load(full).channels(), 16);
  EXPECT_THAT(loading(full + R"(, {"fileName": "grey.png"})"),
              refused("too many channels", "17", "'grey' (1)"));
  EXPECT_THAT(loading(four(R"({"fileName": "unread.png", "channelSwizzle": "RGBA"})") + "," + full),
              refused("at least 20"));
}

TEST_F(ManifestTest, ResamplesToTheLargestOrToWhatIsAsked) {
  put("wide.png", random_image<uint16_t>(5, 1, 3));
  const Material material = load(R"({"fileName": "grey.png"}, {"fileName": "wide.png"})");
  EXPECT_EQ(std::pair(material.width(), material.height()), std::pair(5, 2));
  EXPECT_THAT(notices_, ElementsAre(AllOf(HasSubstr("grey.png"), HasSubstr("5x2")), HasSubstr("wide.png")));
  EXPECT_EQ(load(parse(R"({"height": 1, "textures": [{"fileName": "grey.png"}]})")).textures[0].mips[0],
            bytes_image(1, 1, 1, {15}));
}

TEST_F(ManifestTest, FillsInTheMipsThatAreNotSupplied) {
  put("a.png", bytes_image(8, 1, 1, {0, 2, 4, 6, 8, 10, 12, 14}));
  put("a.2.png", {2, 1, 1, std::vector<uint16_t>{257 * 100, 257 * 200}});
  const std::string entries = R"({"fileName": "a.2.png", "mipLevel": 2}, {"fileName": "a.png"})";
  const Material material = load(entries + R"(, {"fileName": "a.png", "name": "b"})");
  EXPECT_THAT(material.textures[0].mips, ElementsAre(::testing::_, bytes_image(4, 1, 1, {1, 5, 9, 13}),
                                                     bytes_image(2, 1, 1, {100, 200})));
  EXPECT_EQ(material.textures[1].mips[2], bytes_image(2, 1, 1, {3, 11}));

  EXPECT_THAT(loading(entries + R"(, {"fileName": "a.2.png", "mipLevel": 2})"),
              refused("a.2.png", "keep one"));
  EXPECT_THAT(loading(entries + R"(, {"fileName": "grey.png", "mipLevel": 1})"),
              refused("grey.png", "no map"));
  EXPECT_THAT(loading(entries + R"(, {"fileName": "grey.png", "name": "a", "mipLevel": 4})"),
              refused("grey.png", "end at 3"));
  EXPECT_THAT(loading(entries + R"(, {"fileName": "rgba.png", "name": "a", "mipLevel": 1})"),
              refused("rgba.png", "4 channel"));
}

TEST_F(ManifestTest, LoadsTheReferenceSets) {
  const auto reference = testing::reference_directory();
  if (!reference) GTEST_SKIP() << "no reference folder";
  for (const auto& [set, channels] : {std::pair("MetalPlates013", 9), {"Ground054", 9}, {"ChessKing", 8}}) {
    const std::filesystem::path folder = *reference / "texture" / set;
    EXPECT_EQ(load(read_manifest(folder / "Manifest.json", note_)).channels(), channels);
    EXPECT_EQ(load(guess_manifest(images_in(folder))).channels(), channels);
  }
  EXPECT_THAT(notices_, IsEmpty());
}

}  // namespace
}  // namespace warpfuse::texture
