#include "go/model/finite.h"

#include <bit>
#include <cstdint>

namespace warpfuse::go {

bool all_finite(std::span<const float> values) {
  uint32_t carries = 0;
  for (const float value : values) carries |= (std::bit_cast<uint32_t>(value) & 0x7f800000) + 0x00800000;
  return carries >> 31 == 0;
}

}  // namespace warpfuse::go
