#include <bit>
#include <fstream>
#include <set>
#include <sstream>

#include "blocks/fixture.h"
#include "support/files.h"
#include "support/simd.h"

namespace warpfuse::texture {
namespace {

using enum BlockFormat;

/// Noise that grows downward, and is opaque on the left.
io::Image varied_image() {
  std::mt19937 random(1);
  return image_of(130, 64, 4, [&](int x, int y, int c) {
    const auto noise = static_cast<int>(random() % (2 + y * y / 16));
    return c == 3 && x < 70 ? 255 : (x * (c + 1) * 3 + y) % 200 + noise;
  });
}

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

/// The PSNR of a set's map in the table's row for BC7.
double baseline_db(const std::filesystem::path& table, const std::string& set, const std::string& map) {
  std::ifstream file(table);
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> headings = cells_of(line);
  const size_t column = std::ranges::find(headings, "psnr_" + map) - headings.begin();
  while (std::getline(file, line)) {
    if (line.starts_with(set + ",BC7")) return std::stod(cells_of(line).at(column));
  }
  return NAN;
}

TEST(Bc7Test, UsesEveryMode) {
  const std::string blocks = encode_blocks(varied_image(), kBc7, 1);
  std::set<int> modes;
  for (size_t i = 0; i < blocks.size(); i += 16)
    modes.insert(std::countr_zero(static_cast<uint8_t>(blocks[i])));
  EXPECT_THAT(modes, ::testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
}

TEST(Bc7Test, EveryInstructionSetGivesTheSameBytes) {
  const std::string expected = encode_blocks(varied_image(), kBc7, 1);
  testing::for_each_simd_target([&] { EXPECT_TRUE(encode_blocks(varied_image(), kBc7, 1) == expected); });
}

TEST(Bc7Test, BeatsBc3WithAlpha) {
  for (const io::Image& image : {varied_image(), waves(64, 64, 4), waves(64, 64, 4, 20)}) {
    EXPECT_GT(psnr(image, round_trip(image, kBc7)), psnr(image, round_trip(image, BlockFormat::kBc3)));
  }
}

TEST(Bc7Test, BeatsTheBaselines) {
  const auto reference = testing::reference_directory();
  if (!reference) GTEST_SKIP() << "the reference folder is absent";
  const std::filesystem::path folder = *reference / "texture";
  for (const std::string set : {"MetalPlates013", "Ground054", "ChessKing"}) {
    for (const std::string map : {"Color", "Normal"}) {
      const std::string suffix = map == "Normal" && set != "ChessKing" ? "GL.jpg" : ".jpg";
      const io::Image image = io::read_image(folder / set / (map + suffix));
      EXPECT_GT(psnr(image, round_trip(image, kBc7)), baseline_db(folder / "baselines.csv", set, map) + 0.25)
          << set << ' ' << map;
    }
  }
}

}  // namespace
}  // namespace warpfuse::texture
