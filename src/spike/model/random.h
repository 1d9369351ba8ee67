// Draws that are the same with every standard library, which those of <random>'s distributions are not.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

#include "base/random_bits.h"

namespace warpfuse::spike {

class PortableRandom {
 public:
  /// Each `stream` of a seed is independent of the others.
  PortableRandom(uint64_t seed, uint64_t stream) : seed_(random_bits(random_bits(seed, 0), stream)) {}

  /// From 0 to below 1.
  float uniform() { return static_cast<float>(static_cast<int32_t>(bits() >> 40)) * 0x1p-24F; }

  int below(size_t limit) { return static_cast<int>((bits() >> 32) * limit >> 32); }

  /// In double precision, so that the last digit of a math library does not reach the result.
  float normal() {
    const double radius = std::sqrt(-2 * std::log(1.0 - uniform()));
    return static_cast<float>(radius * std::cos(2 * std::numbers::pi * uniform()));
  }

  /// Makes the first `count` a random choice of all, in random order.
  template <class T>
  void shuffle(std::span<T> values, size_t count) {
    for (size_t i = 0; i < count; ++i) std::swap(values[i], values[i + below(values.size() - i)]);
  }

 private:
  uint64_t bits() { return random_bits(seed_, draws_++); }

  uint64_t seed_;
  uint64_t draws_ = 0;
};

}  // namespace warpfuse::spike
