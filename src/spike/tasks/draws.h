// A task's random numbers follow from the seed and the occasion. It therefore has no generator to save, and
// no datum's draws depend on another's.
#pragma once

#include <numeric>
#include <vector>

#include "spike/model/random.h"

namespace warpfuse::spike {

enum class DrawPurpose : uint8_t { kPatterns, kOrder, kStep };

inline PortableRandom draws_for(uint64_t seed, DrawPurpose purpose, uint64_t when, uint64_t whose) {
  return {seed, random_bits(random_bits(static_cast<uint64_t>(purpose), when), whose)};
}

/// `count` different numbers below `limit`, in random order.
inline std::vector<int> draw_distinct(PortableRandom& draws, int count, int limit) {
  std::vector<int> numbers(limit);
  std::iota(numbers.begin(), numbers.end(), 0);
  draws.shuffle(std::span(numbers), count);
  numbers.resize(count);
  return numbers;
}

}  // namespace warpfuse::spike
