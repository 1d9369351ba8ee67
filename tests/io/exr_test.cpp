#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfOutputFile.h>
#include <ImfOutputPart.h>
#include <ImfPartType.h>
#include <ImfStdIO.h>
#include <ImfTiledOutputFile.h>
#include <half.h>

#include <cstring>

#include "io/fixture.h"

namespace warpfuse::io {
namespace {

/// Two pixels of half floats, away from the origin. Channel i of `names` holds i, then i + 0.5.
std::string make_exr(const std::vector<std::string>& names, bool tiled = false) {
  const Imath::Box2i window({-3, 7}, {-3, 8});
  Imf::Header header(20, 20, window);
  std::vector<half> values(2 * names.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = 0.5F * static_cast<float>(i);
  Imf::FrameBuffer frame;
  for (size_t c = 0; c < names.size(); ++c) {
    header.channels().insert(names[c], Imf::Channel(Imf::HALF));
    frame.insert(names[c], Imf::Slice::Make(Imf::HALF, &values[2 * c], window));
  }
  Imf::StdOSStream stream;
  if (tiled) {
    header.setTileDescription(Imf::TileDescription(1, 1));
    Imf::TiledOutputFile file(stream, header);
    file.setFrameBuffer(frame);
    file.writeTiles(0, 0, 0, 1);
  } else {
    Imf::OutputFile file(stream, header);
    file.setFrameBuffer(frame);
    file.writePixels(2);
  }
  return stream.str();
}

Image column(int channels, std::vector<float> samples) { return {1, 2, channels, std::move(samples)}; }

using ExrTest = IoTest;

TEST_F(ExrTest, PicksThePicturesChannelsFromTheDataWindow) {
  for (const bool tiled : {false, true}) {
    EXPECT_EQ(decode(make_exr({"Y"}, tiled)), column(1, {0, 0.5}));
    EXPECT_EQ(decode(make_exr({"depth"}, tiled)), column(1, {0, 0.5}));
    EXPECT_EQ(decode(make_exr({"Y", "A"}, tiled)), column(2, {0, 1, 0.5, 1.5}));
    EXPECT_EQ(decode(make_exr({"Z", "R", "G", "B"}, tiled)), column(3, {1, 2, 3, 1.5, 2.5, 3.5}));
  }
}

TEST_F(ExrTest, ListsChannelsThatItCannotUse) {
  EXPECT_THAT(decoding(make_exr({"u", "v"})), refused("u, v"));
  EXPECT_THAT(decoding(make_exr({"Y", "RY", "BY"})), refused("BY, RY, Y"));
}

TEST_F(ExrTest, ChecksTheClaimedSize) {
  const auto claiming = [](int32_t side) {
    std::string bytes = encode_exr(random_image<float>(1, 1, 1));
    const int32_t corner[] = {side - 1, side - 1};
    std::memcpy(&bytes[bytes.find("dataWindow") + sizeof "dataWindow" + sizeof "box2i" + 12], corner,
                sizeof corner);
    return bytes;
  };
  EXPECT_THAT(decoding(claiming(100'000)), refused("100000x100000", "limit"));
  EXPECT_THAT(decoding(claiming(16'000)), refused("truncated"));
}

TEST_F(ExrTest, ChecksTheSizeOfAnAttributeInEveryPart) {
  std::vector<Imf::Header> headers(2, Imf::Header(1, 2));
  for (int part = 0; Imf::Header & header : headers) {
    header.setName("part" + std::to_string(part++));
    header.setType(Imf::SCANLINEIMAGE);
    header.channels().insert("Y", Imf::Channel(Imf::FLOAT));
  }
  const float values[] = {3, 4};
  Imf::StdOSStream stream;
  {
    Imf::MultiPartOutputFile file(stream, headers.data(), 2);
    Imf::FrameBuffer frame;
    frame.insert("Y", Imf::Slice::Make(Imf::FLOAT, values, headers[0].dataWindow()));
    for (const int part : {0, 1}) {
      Imf::OutputPart output(file, part);
      output.setFrameBuffer(frame);
      output.writePixels(2);
    }
  }
  EXPECT_EQ(decode(stream.str()), column(1, {3, 4}));
  for (const char* name : {"part0", "part1"}) {
    std::string bytes = stream.str();
    bytes[bytes.find(name) - 1] = '\x7f';  // the highest byte of its size
    EXPECT_THAT(decoding(bytes), refused("the file is truncated"));
  }
}

TEST_F(ExrTest, SurvivesDamage) {
  expect_survives_damage(encode_exr(random_image<float>(2, 20, 1)));
  expect_survives_damage(make_exr({"R", "G", "B"}, true));
}

}  // namespace
}  // namespace warpfuse::io
