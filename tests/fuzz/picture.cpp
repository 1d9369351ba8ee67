// Of pictures we parse only what comes before the libraries: the walks through BMP, TGA and HDR files and an
// EXR's header, and a PNG's size.
#include "fuzz/target.h"
#include "warpfuse/io/image.h"

namespace warpfuse::fuzz {
namespace {

std::vector<std::string> picture_seeds() {
  using namespace std::string_literals;
  const io::Image image{3, 2, 3, std::vector<uint8_t>{1, 1, 1, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3}};
  const std::string hdr = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n";
  return {io::encode_tga(image), io::encode_png(image), hdr + "-Y 1 +X 2\nabc\x80ghi\x80",
          hdr + "-Y 1 +X 8\n\2\2\0\10\x88x\x88y\x86z\2xy\x88\x80"s,
          "BM\x3a\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0\1\0\0\0\1\0\0\0\1\0\x18\0"s + std::string(24, '\0') +
              "rgb\0"s};
}

const Target kPicture(
    "picture", [](std::string_view bytes) { check(io::read_image(as_file(bytes, "input.tga"))); },
    picture_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
