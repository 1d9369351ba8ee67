#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "field/formulas/random.h"

namespace warpfuse::spike {

/// Random numbers that follow from a seed and an occasion, the same on every machine. A task therefore has no
/// generator to save, and no datum's draws depend on another's.
class Draws {
 public:
  enum class Purpose : uint64_t { kPatterns, kOrder, kStep };

  Draws(uint64_t seed, Purpose purpose, uint64_t when, uint64_t whose) {
    for (const uint64_t part : {seed, static_cast<uint64_t>(purpose), when, whose}) {
      stream_ = field::random_bits(stream_, part);
    }
  }

  /// From [0, 1).
  float uniform() { return static_cast<float>(bits() >> 40) * 0x1p-24F; }
  int below(size_t count) { return static_cast<int>((bits() >> 32) * count >> 32); }

  /// `count` different numbers below `limit`, in random order.
  std::vector<int> sample(int count, int limit) {
    std::vector<int> numbers(limit);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (int i = 0; i < count; ++i) std::swap(numbers[i], numbers[i + below(limit - i)]);
    numbers.resize(count);
    return numbers;
  }

 private:
  uint64_t bits() { return field::random_bits(stream_, drawn_++); }

  uint64_t stream_ = 0;
  uint64_t drawn_ = 0;
};

}  // namespace warpfuse::spike
