#include "texture/encoder/design.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "texture/encoder/knob.h"
#include "texture/format/file.h"

namespace warpfuse::texture {
namespace {

/// Keeps a set of 8192 x 8192 with mips under 8 GB while it trains.
constexpr int64_t kMostFineLatents = 280'000'000;
constexpr int kFeaturesAtAnySize = 40;

/// Each component's powers, counted in steps of a quarter of an octave.
class PowerCounts {
 public:
  PowerCounts(const Component& component, bool is_local) {
    const std::span powers = is_local ? std::span(component.local_powers) : std::span(&component.power, 1);
    for (const float power : powers) {
      const float bin =
          std::clamp(kBinsPerOctave * std::log2(power + 1e-30F) + kBinOfOne, 0.0F, kBins - 1.0F);
      shares_[static_cast<int>(bin + 0.5F)] += 1.0F / static_cast<float>(powers.size());
    }
  }

  /// For each coefficient, at a level given by its base-2 logarithm.
  double bits(double level) const {
    return mean([&](double power) { return std::max(0.0, power - level) / 2; });
  }
  double error(double level) const {
    return mean([&](double power) { return std::exp2(std::min(power, level)); });
  }
  /// The error that coding it saves, in bits at their price, less the bits that that takes.
  double worth(double level) const {
    return mean([&](double power) { return power > level ? std::exp2(power - level) - 1 : 0; }) /
               (2 * std::numbers::ln2) -
           bits(level);
  }

 private:
  static constexpr int kBins = 192;
  static constexpr float kBinsPerOctave = 4;
  static constexpr float kBinOfOne = 112;

  template <class Function>
  double mean(const Function& of_power) const {
    double sum = 0;
    for (int bin = 0; bin < kBins; ++bin)
      sum += shares_[bin] > 0
                 ? shares_[bin] * of_power((static_cast<float>(bin) - kBinOfOne) / kBinsPerOctave)
                 : 0;
    return sum;
  }

  std::array<float, kBins> shares_ = {};
};

/// The base-2 logarithm of the level that meets the goal.
double water_level(const std::vector<PowerCounts>& counts, double bits_per_cell, double error_per_cell) {
  double low = -14, high = 10;
  for (int i = 0; i < 10; ++i) {
    const double level = (low + high) / 2;
    double bits = 0, error = 0;
    for (const PowerCounts& count : counts) {
      bits += count.bits(level);
      error += error_per_cell > 0 ? count.error(level) : 0;
    }
    (bits > bits_per_cell || error < error_per_cell ? low : high) = level;
  }
  return high;
}

/// Inputs are whole sixteens, and what the features leave of those goes to repeats.
Shape shape_with(int features, int width) {
  const int fine = std::clamp(round_up(features, kOctet), kOctet, kMaxFeatures);
  const int repeats = std::min({static_cast<int>(knob("REP", 8)), fine, kMaxFeatures - fine});
  const int inputs = (kCoarseFeatures + fine + repeats) / 16 * 16;
  const int spare = inputs - kCoarseFeatures - fine;
  return {fine, spare < 0 ? kOctet : spare, width};
}

}  // namespace

Design design_set(Spectrum& spectrum, const Description& description, const Options& options,
                  double file_bits, double description_bits) {
  const Geometry& geometry = description.geometry;
  const int channels = description.finish.channels;
  const auto cells = static_cast<double>(geometry.cells(kFine));
  const auto network = [&](Shape shape, int weight_bits) {
    return static_cast<double>(network_bits(shape, channels, weight_bits));
  };
  constexpr int kUsualWeightBits = 8;
  const double least_network = network(kSmallestShape, kUsualWeightBits);
  Design design{.bounds_latents_alone = least_network > file_bits / 2};
  const double room = design.bounds_latents_alone ? file_bits : file_bits - description_bits - kFrameBits;
  if (!design.bounds_latents_alone &&
      room < least_network + static_cast<double>(fixed_table_bits(kSmallestShape))) {
    throw ConfigError(
        fmt::format("the exact mask and the maps' names take {:.0f} bytes, and the smallest network {:.0f}, "
                    "but the file may "
                    "have only {:.0f}; allow more bits",
                    description_bits / 8, least_network / 8, file_bits / 8));
  }
  // A variable rate has tables of its own to pay for.
  constexpr double kLeastTableBits = 2000;
  const double spare = design.bounds_latents_alone ? room : room - least_network;
  design.is_fixed_rate =
      options.is_fixed_rate || spare < 4 * (kLeastTableBits + kTileOverheadBits * geometry.tiles);

  std::vector<PowerCounts> counts;
  for (const Component& component : spectrum.fine) counts.emplace_back(component, !design.is_fixed_rate);
  if (options.target_psnr > 0) design.goal.psnr = options.target_psnr;
  const double error =
      std::pow(10, -design.goal.psnr / 10) * kOutputsPerLevel * kOutputsPerLevel * kBlockTexels * channels;
  const double level = water_level(counts, knob("WBITS", 0.7) * spare / cells, error);
  design.water_level = std::exp2(level);

  std::vector<std::pair<double, Component>> ranked;
  for (size_t i = 0; i < counts.size(); ++i) {
    const double tie_break = 1e-6 * spectrum.fine[i].power / design.water_level;
    ranked.emplace_back(cells * (counts[i].worth(level) + tie_break), std::move(spectrum.fine[i]));
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<double, Component>::first);
  for (size_t i = 0; i < ranked.size(); ++i) spectrum.fine[i] = std::move(ranked[i].second);

  const double feature_bits = knob("WORTH", 1000);
  const int worthwhile = static_cast<int>(
      std::ranges::count_if(ranked, [&](const auto& each) { return each.first > feature_bits; }));
  const int affordable = std::max<int>(
      kFeaturesAtAnySize, static_cast<int>(kMostFineLatents / geometry.cells(kFine)) / kOctet * kOctet);
  const int wanted = options.features > 0 ? options.features : std::min(worthwhile, affordable);
  design.shape =
      shape_with(std::min(wanted, static_cast<int>(ranked.size())), static_cast<int>(knob("WIDTH", 64)));
  design.weight_bits = static_cast<int>(knob("WB", kUsualWeightBits));
  if (knob("VERBOSE", 0) > 0) {
    fmt::print("level {:.3g} worth", design.water_level);
    for (size_t i = 7; i < ranked.size(); i += 8) fmt::print(" {}:{:.0f}", i + 1, ranked[i].first);
    fmt::print("\n");
  }
  // The network of a small set gives way to its latents.
  while (!design.bounds_latents_alone &&
         network(design.shape, design.weight_bits) > std::max(least_network, room / 4)) {
    Shape& shape = design.shape;
    if (design.weight_bits > kUsualWeightBits) {
      --design.weight_bits;
    } else if (shape.width > kSmallestShape.width) {
      shape.width -= 16;
    } else {
      shape = shape.fine > kOctet ? shape_with(shape.fine - kOctet, shape.width) : kSmallestShape;
    }
  }
  design.goal.bits =
      design.bounds_latents_alone
          ? room + (design.is_fixed_rate ? static_cast<double>(fixed_table_bits(design.shape)) : 0)
          : room - network(design.shape, design.weight_bits);
  return design;
}

}  // namespace warpfuse::texture
