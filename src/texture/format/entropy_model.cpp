#include "texture/format/entropy_model.h"

#include <algorithm>
#include <numeric>

namespace warpfuse::texture {
namespace {

constexpr int kStatesOrder = 2;

/// In the file's order, for those that are in use.
template <class Model, class VisitChoice, class VisitDistribution>
void for_each_entry(Model& model, Shape shape, const VisitChoice& choice,
                    const VisitDistribution& distribution) {
  for (int i = 0; i < kTokenDistributions; ++i) distribution(model.distributions[i], kTokens);
  for (const Grid grid : {kCoarse, kFine}) {
    const int classes = model.classes[grid];
    distribution(model.distributions[class_distribution(grid, kTileStart)], classes);
    for (int own = 0; own < classes; ++own) {
      distribution(model.distributions[class_distribution(grid, own)], classes);
      for (int i = 0; i < shape.features_of(grid); ++i)
        choice(model.choices[own * kMaxInputs + Shape::first_feature(grid) + i]);
    }
  }
}

/// Each symbol's states are spread evenly over all of them.
void spread(const Distribution& distribution, uint16_t* transitions) {
  const auto for_each_state = [&](const auto& visit) {
    for (int symbol = 0; symbol < kMaxSymbols; ++symbol) {
      for (int i = 0, count = distribution.states[symbol]; i < count; ++i)
        visit((2 * i + 1) * kStates / (2 * count), Transition::of(symbol, count + i));
    }
  };
  std::array<uint16_t, kStates + 1> before = {};
  for_each_state([&](int key, uint16_t /*transition*/) { ++before[key + 1]; });
  std::partial_sum(before.begin(), before.end(), before.begin());
  for_each_state([&](int key, uint16_t transition) { transitions[before[key]++] = transition; });
}

}  // namespace

Distribution Distribution::from_counts(std::span<const uint32_t> counts) {
  Distribution result;
  const uint64_t total = std::accumulate(counts.begin(), counts.end(), uint64_t{0});
  if (total == 0) return result;
  int spare = kStates;
  for (size_t symbol = 0; symbol < counts.size(); ++symbol) {
    const uint64_t share = (uint64_t{counts[symbol]} * kStates + total / 2) / total;
    spare -= result.states[symbol] =
        static_cast<uint16_t>(counts[symbol] > 0 ? std::max<uint64_t>(share, 1) : 0);
  }
  for (const int change = spare > 0 ? 1 : -1; spare != 0; spare -= change)
    *std::ranges::max_element(result.states) += change;
  return result;
}

std::vector<uint16_t> EntropyModel::transitions() const {
  std::vector<uint16_t> all(distributions.size() * kStates);
  for (size_t i = 0; i < distributions.size(); ++i) spread(distributions[i], &all[i * kStates]);
  return all;
}

BitWriter write_entropy_model(const EntropyModel& model, Shape shape) {
  BitWriter bits;
  for (const int classes : model.classes) bits.put(classes - 1, kSymbolBits);
  for_each_entry(
      model, shape, [&](unsigned char choice) { bits.put(choice, kSymbolBits); },
      [&](const Distribution& distribution, int symbols) {
        int last = symbols - 1;
        while (distribution.states[last] == 0) --last;
        bits.put(last, kSymbolBits);
        for (int symbol = 1; symbol <= last; ++symbol)
          bits.put_number(distribution.states[symbol], kStatesOrder);
      });
  return bits;
}

EntropyModel read_entropy_model(BitReader& bits, Shape shape) {
  EntropyModel model;
  for (int& classes : model.classes) classes = 1 + static_cast<int>(bits.take(kSymbolBits));
  for_each_entry(
      model, shape,
      [&](unsigned char& choice) { choice = static_cast<unsigned char>(bits.take(kSymbolBits)); },
      [&](Distribution& distribution, int symbols) {
        const int last = bits.take(kSymbolBits, 0, symbols - 1, "a distribution's last symbol");
        for (int symbol = 1; symbol <= last; ++symbol) {
          const uint32_t states = bits.take_number(kStatesOrder);
          if (states > distribution.states[0]) throw_invalid("a distribution has too many states");
          distribution.states[0] -= distribution.states[symbol] = static_cast<uint16_t>(states);
        }
      });
  return model;
}

}  // namespace warpfuse::texture
