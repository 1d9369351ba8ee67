#include "field/initial_params.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>
#include <span>

namespace warpfuse::field {
namespace {

/// PCG-XSH-RR (O'Neill, 2014) on its sequence 1.
class Pcg32 {
 public:
  explicit Pcg32(uint64_t seed) : state_(seed + kIncrement) { next(); }

  /// Uniform in [-bound, bound).
  float symmetric(float bound) { return static_cast<float>(next() >> 9) * 0x1p-22F * bound - bound; }

 private:
  static constexpr uint64_t kIncrement = 3;

  uint32_t next() {
    const uint64_t old = state_;
    state_ = old * 6364136223846793005U + kIncrement;
    return std::rotr(static_cast<uint32_t>((old >> 18 ^ old) >> 27), static_cast<int>(old >> 59));
  }

  uint64_t state_;
};

/// Each run of four draws goes to places a quarter of the table apart. The next table starts as many draws on
/// as this one has values.
void fill_table(std::span<float> table, Pcg32& shared) {
  Pcg32 random = shared;
  // Writing to the four places in turn is slow: in a large table they share their sets in the cache.
  constexpr size_t kRun = 128;
  const auto quarter = round_up<size_t>(ceil_div<size_t>(table.size(), 4), kRun);
  for (size_t first = 0; first < quarter; first += kRun) {
    float runs[4][kRun];
    for (size_t draw = 0; draw < 4 * kRun; ++draw) {
      runs[draw % 4][draw / 4] = random.symmetric(1e-4F);
      if (4 * first + draw + 1 == table.size()) shared = random;
    }
    for (size_t i = 0, place = first; i < 4 && place < table.size(); ++i, place += quarter)
      std::copy_n(runs[i], std::min(kRun, table.size() - place), &table[place]);
  }
}

/// Glorot and Bengio's (2010), or for a network of sines that of SIREN (Sitzmann et al., 2020).
float weight_bound(const Layer& layer, Activation activation) {
  const auto cols = static_cast<float>(layer.cols);
  if (activation != Activation::kSine) return std::sqrt(6 / (cols + static_cast<float>(layer.rows)));
  return layer.first_param == 0 ? 30 / cols : std::sqrt(6 / cols);
}

}  // namespace

uint64_t scrambled_seed(uint32_t seed) {
  std::array<uint32_t, 2> words{};
  std::seed_seq{seed}.generate(words.begin(), words.end());
  return words[0];
}

std::vector<float> initial_params(const ModelLayout& layout, uint64_t seed) {
  Pcg32 random(seed);
  std::vector<float> params(layout.n_params());
  for (const Layer& layer : layout.layers) {
    const float bound = weight_bound(layer, layout.network.activation);
    for (int i = 0; i < layer.rows * layer.cols; ++i) params[layer.first_param + i] = random.symmetric(bound);
  }
  for (const EncodingPart& part : layout.encoding.parts) {
    fill_table(std::span(params).subspan(layout.n_network_params + part.first_param, part.n_params), random);
  }
  return params;
}

}  // namespace warpfuse::field
