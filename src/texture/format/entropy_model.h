// The distributions of a variable rate, and the tables that code by them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "texture/format/bits.h"
#include "texture/formulas/codes.h"

namespace warpfuse::texture {

/// How many of the kStates each symbol has.
struct Distribution {
  std::array<uint16_t, kMaxSymbols> states = {kStates};

  /// Every symbol that was counted gets at least one.
  static Distribution from_counts(std::span<const uint32_t> counts);
};

struct EntropyModel {
  std::array<int, kGrids> classes = {1, 1};
  /// As in Codes.
  std::vector<unsigned char> choices = std::vector<unsigned char>(size_t{kMaxClasses} * kMaxInputs);
  std::vector<Distribution> distributions = std::vector<Distribution>(kDistributions);

  /// As in Codes.
  std::vector<uint16_t> transitions() const;
};

BitWriter write_entropy_model(const EntropyModel& model, Shape shape);
EntropyModel read_entropy_model(BitReader& bits, Shape shape);

}  // namespace warpfuse::texture
