// Each decoder takes a whole file, and checks the size that it claims before allocating for it.
#pragma once

#include <string_view>

#include "warpfuse/io/image.h"

namespace warpfuse::io {

Image decode_bmp(std::string_view bytes);
Image decode_exr(std::string_view bytes);
Image decode_hdr(std::string_view bytes);
Image decode_jpeg(std::string_view bytes);
Image decode_png(std::string_view bytes);
Image decode_tga(std::string_view bytes);

/// Turns an image upright, given its EXIF orientation. 1, and any number that means nothing, changes nothing.
Image upright(Image image, int orientation);

}  // namespace warpfuse::io
