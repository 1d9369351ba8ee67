#include "texture/encoder/prior.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/random_bits.h"

namespace warpfuse::texture {
namespace {

// Distribution 0 is for codes that are all 0. The others go by the mean magnitude, from 2^-9 to 2^7.
constexpr float kDistributionsPerOctave = 1.9F;
constexpr float kLeastOctave = -9;

unsigned char distribution_for(float mean_magnitude) {
  const float place = (std::log2(mean_magnitude) - kLeastOctave) * kDistributionsPerOctave;
  return mean_magnitude > 0
             ? static_cast<unsigned char>(1.5F + std::clamp(place, 0.0F, kTokenDistributions - 2.0F))
             : 0;
}

/// Of a magnitude at least so large, for Laplace's distribution with the mean that `distribution` is for.
float expected_tail(int distribution, int magnitude) {
  const float mean = std::exp2(static_cast<float>(distribution - 1) / kDistributionsPerOctave + kLeastOctave);
  const float root_ratio = (std::sqrt(1 + 4 * mean * mean) - 1) / (2 * mean);
  return magnitude == 0 ? 1 : std::pow(root_ratio, static_cast<float>(2 * magnitude - 1));
}

int extra_bits(int token) { return plain_bits_of(token) + (token > 0 ? 1 : 0); }

double coded_bits(std::span<const uint32_t> counts, const Distribution& distribution) {
  double bits = 0;
  for (size_t i = 0; i < counts.size(); ++i)
    bits +=
        counts[i] > 0 ? counts[i] * (kStateBits - std::log2(static_cast<double>(distribution.states[i]))) : 0;
  return bits;
}

}  // namespace

Prior::Prior(Shape shape, std::array<int, kGrids> classes, std::span<const float> sizes)
    : shape_(shape), model_{.classes = classes}, choices_(model_.choices) {
  for (int feature = 0; feature < shape.features(); ++feature) {
    const int count = classes[feature < kCoarseFeatures ? kCoarse : kFine];
    for (int own = 0; own < count; ++own) {
      const float size =
          sizes[feature] * std::exp2(2 - 7 * (static_cast<float>(own) + 0.5F) / static_cast<float>(count));
      choices_[own * kMaxInputs + feature] = distribution_for(0.7F * size * std::min(1.0F, 2 * size));
    }
  }
}

double Prior::bits_per_gain() const { return std::reduce(bits_per_gain_.begin(), bits_per_gain_.end()); }

void Prior::fit(const Census& census, bool refills) {
  tokens_ = {};
  bits_per_gain_ = {};
  bits_ = 0;
  std::array<uint32_t, kMaxClasses> cells = {};
  std::array<double, kMaxClasses> loads = {};
  for (const Grid grid : {kCoarse, kFine}) {
    cells = {};
    loads = {};
    for (int context = 0; context < kClassContexts; ++context) {
      auto& counts = successions_[grid][context];
      std::ranges::copy(census.classes[grid][context], counts.begin());
      std::ranges::transform(cells, counts, cells.begin(), std::plus());
      bits_ += coded_bits(counts, model_.distributions[class_distribution(grid, context)] =
                                      Distribution::from_counts(counts));
    }
    for (int i = 0, feature = Shape::first_feature(grid); i < shape_.features_of(grid); ++i, ++feature) {
      for (int own = 0; own < model_.classes[grid]; ++own) {
        if (cells[own] == 0) continue;
        const uint32_t* counts = census.tokens[feature][own];
        uint32_t nonzero = 0;
        float magnitudes = 0;
        for (int token = 1; token < kTokens; ++token) {
          nonzero += counts[token];
          magnitudes += static_cast<float>(counts[token]) *
                        (static_cast<float>(least_magnitude(token)) + middle_code(plain_bits_of(token)));
        }
        TokenCounts& pooled = tokens_[choices_[own * kMaxInputs + feature] =
                                          distribution_for(magnitudes / static_cast<float>(cells[own]))];
        std::transform(pooled.begin() + 1, pooled.end(), counts + 1, pooled.begin() + 1, std::plus());
        pooled[0] += cells[own] - nonzero;
        // A bit for each octave if codes are large. Where they are mostly 0, it falls with their share.
        const double share = static_cast<double>(nonzero) / cells[own];
        bits_per_gain_[feature] += cells[own] * std::numbers::log2e * share / (0.25 + 0.75 * share);
        loads[own] += nonzero;
      }
    }
  }
  model_.choices = choices_;
  for (int i = 0; i < kTokenDistributions; ++i) {
    bits_ += coded_bits(tokens_[i], model_.distributions[i] = Distribution::from_counts(tokens_[i]));
    for (int token = 0; token < kTokens; ++token)
      bits_ += static_cast<double>(tokens_[i][token]) * extra_bits(token);
  }
  bits_ += static_cast<double>(write_entropy_model(model_, shape_).size());
  if (refills) refill_a_class(cells, loads);
}

void Prior::refill_a_class(const std::array<uint32_t, kMaxClasses>& cells,
                           const std::array<double, kMaxClasses>& loads) {
  const auto emptiest =
      std::min_element(cells.begin(), cells.begin() + model_.classes[kFine]) - cells.begin();
  const auto costliest = std::ranges::max_element(loads) - loads.begin();
  if (cells[emptiest] > cells[costliest] / 50) return;
  for (int feature = kCoarseFeatures; feature < shape_.features(); ++feature) {
    const int moved =
        choices_[costliest * kMaxInputs + feature] + static_cast<int>(random_bits(0, draws_++) % 3) - 1;
    choices_[emptiest * kMaxInputs + feature] =
        static_cast<unsigned char>(std::clamp(moved, 0, kTokenDistributions - 1));
  }
  successions_[kFine][emptiest] = successions_[kFine][costliest];
  for (auto& counts : successions_[kFine]) counts[emptiest] = counts[costliest];
}

void Prior::write_costs(Controls& controls) const {
  // So many codes' worth of what is expected stand in where few have been counted.
  constexpr float kExpectedCodes = 16;
  // Any steeper, and a feature that a class lacks could never return to it.
  constexpr float kSteepest = 6;
  std::array<float, kTokenDistributions> zero_costs = {};
  for (int i = 0; i < kTokenDistributions; ++i) {
    const float total = std::reduce(tokens_[i].begin(), tokens_[i].end(), kExpectedCodes);
    float* costs = controls.token_costs[i];
    for (int token = 0; token < kTokens; ++token) {
      const float expected =
          expected_tail(i, least_magnitude(token)) - expected_tail(i, least_magnitude(token + 1));
      const float share = (static_cast<float>(tokens_[i][token]) + kExpectedCodes * expected) / total;
      // One that was never seen would get a state, or another distribution, if it were.
      costs[token] = std::min(-std::log2(share), static_cast<float>(kStateBits + 2 + token)) +
                     static_cast<float>(extra_bits(token));
      if (token == 0) zero_costs[i] = costs[0];
      costs[token] -= zero_costs[i];
    }
    for (int token = 0; token < kTokens; ++token) {
      const float rise = token + 1 < kTokens ? costs[token + 1] - costs[token] : 0;
      controls.slopes[i][token] =
          std::clamp(rise / static_cast<float>(1 << plain_bits_of(token)), 0.0F, kSteepest);
    }
  }
  for (const Grid grid : {kCoarse, kFine}) {
    std::array<float, kMaxClasses> all_zeros = {};
    for (int own = 0; own < kMaxClasses; ++own) {
      all_zeros[own] = own < model_.classes[grid] ? 0 : 1e9F;
      for (int i = 0, feature = Shape::first_feature(grid); i < shape_.features_of(grid); ++i, ++feature)
        all_zeros[own] += zero_costs[controls.choices[feature][own] = choices_[own * kMaxInputs + feature]];
    }
    for (int context = 0; context < kClassContexts; ++context) {
      const auto& counts = successions_[grid][context];
      const float total = std::reduce(counts.begin(), counts.end(), static_cast<float>(kMaxClasses));
      for (int own = 0; own < kMaxClasses; ++own)
        controls.class_costs[grid][context][own] =
            all_zeros[own] + std::log2(total / static_cast<float>(counts[own] + 1));
    }
  }
}

}  // namespace warpfuse::texture
