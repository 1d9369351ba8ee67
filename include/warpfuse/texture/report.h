#pragma once

#include <string>
#include <string_view>

#include "warpfuse/texture/material.h"

namespace warpfuse::texture {

/// A web page that needs no other file: each map's source, result and error side by side, both whole and
/// close up where the error is largest. A map takes 2 MB at the most, whatever its size. `title` and
/// `summary` are plain text. Throws as compare() does.
std::string report_page(const Material& source, const Material& result, std::string_view title,
                        std::string_view summary, int threads = 1);

}  // namespace warpfuse::texture
