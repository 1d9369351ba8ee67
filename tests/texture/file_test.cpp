#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <zlib.h>

#include <cstring>

#include "materials.h"
#include "reference.h"

namespace warpfuse::texture {
namespace {

using ::testing::AllOf, ::testing::HasSubstr, ::testing::ThrowsMessage;

Geometry any_geometry() {
  const int width = *rc::gen::inRange(1, 200), height = *rc::gen::inRange(1, 100);
  return {width, height, *rc::gen::inRange(1, full_mip_count(width, height) + 1)};
}

RC_GTEST_PROP(TextureFile, BitsComeBack,
              (const std::vector<std::pair<uint32_t, uint8_t>>& fields, const std::string& text)) {
  const auto cut = [](uint32_t value, int bits) {
    return static_cast<uint32_t>(value & ((uint64_t{1} << bits) - 1));
  };
  BitWriter first, all;
  for (const auto& [value, size] : fields) {
    first.put(cut(value, size % 33), size % 33);
    first.put_number(cut(value, size % 24), size % 7);
  }
  all.put(5, 3);
  all.put(first);
  all.put_text(text);
  BitReader bits(all.bytes());
  RC_ASSERT(bits.take(3) == 5U);
  for (const auto& [value, size] : fields) {
    RC_ASSERT(bits.take(size % 33) == cut(value, size % 33));
    RC_ASSERT(bits.take_number(size % 7) == cut(value, size % 24));
  }
  RC_ASSERT(bits.take_text() == text);
  RC_ASSERT(bits.rest().empty());
}

RC_GTEST_PROP(TextureFile, EveryLatentComesBack, (bool is_fixed_rate, uint32_t seed)) {
  const Geometry geometry = any_geometry();
  const Shape shape = *rc::gen::element(kSmallestShape, Shape{16, 8, 32});
  const RandomSet set(geometry, shape, 1, is_fixed_rate, seed);
  const Latents latents = read_file(set.bytes).latents;
  Codes codes{.shape = shape, .words = latents.words.data(), .fixed = latents.fixed};
  const EntropyModel model = latents.model.value_or(EntropyModel{});
  const std::vector<uint16_t> transitions = model.transitions();
  if (latents.model)
    codes = {shape, codes.words, latents.tile_starts.data(), transitions.data(), model.choices.data()};
  std::vector<double> found(set.codes.size(), NAN);
  for (int index = 0; index < geometry.tiles; ++index) {
    const Tile tile = geometry.tile(index);
    RC_ASSERT(tile.index() == index);
    codes.read(tile, codes.transitions, [&](int x, int y, int first, const float* octet) {
      std::copy_n(octet, kOctet, &found[shape.first_latent(tile.mip.cell(tile.grid, x, y)) + first]);
    });
  }
  RC_ASSERT(found == set.reference.latents);
}

RC_GTEST_PROP(TextureFile, AMaskComesBack, (uint32_t seed)) {
  const Geometry geometry = any_geometry();
  const int side = *rc::gen::element(1, 5, 40);
  Texture texture;
  for (const Mip& mip : std::span(geometry.mip, geometry.mips)) {
    const auto paint = [&](int x, int y, int /*channel*/) {
      return (seed + x / side * 7919U + y / side * (x / side) * 31U) % 11 % 3 / 2.0;
    };
    texture.mips.push_back(painted("", 0, 1, mip.width, mip.height, 8, paint).mips[0]);
  }
  const Mask mask = decode_mask(geometry, encode_mask(geometry, mask_of(geometry, texture, 0)));
  for (int level = 0; level < geometry.mips; ++level) {
    const Mip& mip = geometry.mip[level];
    for (int i = 0; i < mip.width * mip.height; ++i) {
      const double sample = sample_of(texture.mips[level], i % mip.width, i / mip.width, 0);
      if (mask_state(mask.data(), mip, i % mip.width, i / mip.width) != (sample == 0   ? kZero
                                                                         : sample == 1 ? kOne
                                                                                       : kBetween))
        RC_FAIL(std::to_string(i));
    }
  }
}

TEST(TextureFile, ASmoothMaskTakesFewBytes) {
  const Geometry geometry(512, 512, 1);
  const Texture disc = painted("", 0, 1, 512, 512, 8, [](int x, int y, int) {
    return std::hypot(x - 256, y - 256) < 200 ? 1.0 : 0.0;
  });
  EXPECT_LT(encode_mask(geometry, mask_of(geometry, disc, 0)).size(), 400);
}

TEST(TextureFile, AMaskNeedsAllOfItsCode) {
  EXPECT_THAT(
      [] {
        decode_mask({kMaxSide, kMaxSide, 1}, std::string(1, '\0'));
      },
      ThrowsMessage<FileError>(HasSubstr("mask's code ends early")));
}

TEST(TextureFile, TheNetworkHasTheSizeThatWasPlanned) {
  for (const int bits : {0, 7, 15}) {
    const Shape shape{24, 16, 48};
    EXPECT_EQ(write_network({shape, std::vector<float>(shape.params(), 1)}, 5, bits).size(),
              network_bits(shape, 5, bits));
  }
  EXPECT_LE((Shape{120, 0, kMaxWidth}.multiply_adds()), 16 * 1024);
}

TEST(TextureFile, NamesAFileThatIsNotOursOrIsDamaged) {
  const std::string good = RandomSet({20, 20, 1}, kSmallestShape, 1, false, 1).bytes;
  const auto expect_refused = [](std::string bytes, const char* reason) {
    EXPECT_THAT([&] { TextureSet(std::move(bytes), "wall.wft"); },
                ThrowsMessage<FileError>(AllOf(HasSubstr("wall.wft"), HasSubstr(reason))));
  };
  expect_refused("NTEX" + good, "RTXNTC");
  expect_refused("\x89PNG" + good, "not a .wft");
  expect_refused(std::string(good).replace(4, 1, "\2"), "version 2");
  expect_refused(good + "\n", "checksum");
  for (size_t size = 0; size < good.size(); size += 1 + size / 8)
    expect_refused(good.substr(0, size), size < 12 ? "truncated" : "checksum");
  for (size_t i = 8; i < good.size(); i += 37)
    expect_refused(std::string(good).replace(i, 1, 1, static_cast<char>(good[i] ^ 4)), "checksum");
}

TEST(TextureFile, AWrongWriterGetsAnErrorOrSomeTexels) {
  std::mt19937 random(1);
  int refused = 0, opened = 0;
  for (const bool is_fixed_rate : {false, true}) {
    const std::string good = RandomSet({40, 20, 3}, kSmallestShape, 2, is_fixed_rate, 1).bytes;
    for (int i = 0; i < 150; ++i) {
      std::string bytes = good;
      bytes[12 + random() % (i % 2 == 0 ? 60 : bytes.size() - 12)] ^= static_cast<char>(1 << random() % 8);
      const auto checksum =
          static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(&bytes[12]), bytes.size() - 12));
      std::memcpy(&bytes[8], &checksum, sizeof(checksum));
      try {
        check(decoded(TextureSet(bytes)));
        ++opened;
      } catch (const FileError&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 10);
  EXPECT_GT(opened, 10);
}

}  // namespace
}  // namespace warpfuse::texture
