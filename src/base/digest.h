#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace warpfuse {

inline constexpr size_t kDigestLength = 32;

/// A 128-bit hash in hex digits, for naming files and noticing damage. It is no defence against forgery.
std::string digest(std::string_view bytes);

}  // namespace warpfuse
