#pragma once

#include <xxhash.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "base/random_bits.h"
#include "warpfuse/go/position.h"

namespace warpfuse::go {

/// One to one, and each bit of the result depends on all of `bits`.
constexpr uint64_t scrambled(uint64_t bits) { return random_bits(bits, 0); }

/// Of its arguments' bytes, which therefore must hold no padding.
template <class... Parts>
Key key_of(const Parts&... parts) {
  static_assert((std::has_unique_object_representations_v<Parts> && ...));
  std::array<char, (sizeof(Parts) + ...)> bytes;
  char* end = bytes.data();
  ((std::memcpy(end, &parts, sizeof(Parts)), end += sizeof(Parts)), ...);
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

/// Adding zero makes the two zeros one.
inline uint32_t bits_of(float number) { return std::bit_cast<uint32_t>(number + 0.0F); }

}  // namespace warpfuse::go
