#include "texture/encoder/design.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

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

/// In a texel's outputs together. Training does a little better than theory.
double allowed_error(const Finish& finish, double psnr) {
  double sum = 0;
  for (const Channel& channel : finish.channel)
    sum += channel.scale > 0 ? 1 / (channel.scale * channel.scale) : 0;
  return 1.2 * std::pow(10, -psnr / 10) * sum;
}

/// Inputs are whole sixteens. Repeats fill what the features leave of those, up to `inputs` if they can.
Shape shape_with(int features, int inputs, int width) {
  const int fine = std::clamp(round_up(features, kOctet), kOctet, kMaxFeatures), all = kCoarseFeatures + fine;
  return {fine, std::max(round_up(all, 16), std::min(inputs, (all + fine) / 16 * 16)) - all, width};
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

  const double error =
      options.target_psnr > 0 ? kBlockTexels * allowed_error(description.finish, options.target_psnr) : 0;
  const double level = water_level(counts, knob("WBITS", 0.7) * spare / cells, error);
  design.water_level = std::exp2(level);

  std::vector<std::pair<double, Component>> ranked;
  for (size_t i = 0; i < counts.size(); ++i) {
    const double tie_break = 1e-6 * spectrum.fine[i].power / design.water_level;
    ranked.emplace_back(cells * (counts[i].worth(level) + tie_break), std::move(spectrum.fine[i]));
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<double, Component>::first);
  for (size_t i = 0; i < ranked.size(); ++i) spectrum.fine[i] = std::move(ranked[i].second);

  const double feature_bits = knob("WORTH", 2000);
  int worthwhile = static_cast<int>(
      std::ranges::count_if(ranked, [&](const auto& each) { return each.first > feature_bits; }));
  // What is left out must leave a target within reach.
  for (double left_out = 0;
       const Component& component : spectrum.fine | std::views::drop(worthwhile) | std::views::reverse)
    worthwhile += error > 0 && (left_out += component.power) > error / 2 ? 1 : 0;
  const int affordable = std::max<int>(
      kFeaturesAtAnySize, static_cast<int>(kMostFineLatents / geometry.cells(kFine)) / kOctet * kOctet);
  const int wanted = options.features > 0 ? options.features : std::min(worthwhile, affordable);
  design.shape = shape_with(std::min(wanted, static_cast<int>(ranked.size())),
                            affordable < kMaxFeatures ? 0 : knob("INPUTS", 112), knob("WIDTH", 48));
  // A bit more quarters the error that rounding the weights adds, and takes its bytes from the latents.
  double latent_bits = 0;
  for (const PowerCounts& count : counts) latent_bits += cells * count.bits(level);
  const double balance =
      std::log2(knob("WBK", 24) * std::max(latent_bits, 1.0) / design.shape.params() / design.water_level) /
      2;
  design.weight_bits = std::clamp(static_cast<int>(std::lround(balance)), 7, kMaxWeightBits);

  // The network of a small set gives way to its latents: first its luxuries, and then its features.
  Shape& shape = design.shape;
  const auto takes_more_than = [&](double bits) {
    return network(shape, design.weight_bits) > std::max(least_network, bits);
  };
  const double luxury = 0.05 * std::min(room, 1.5 * latent_bits);
  if (takes_more_than(luxury)) shape.width = kSmallestShape.width;
  while (shape.repeats >= 16 && takes_more_than(luxury)) shape.repeats -= 16;
  while (takes_more_than(room / 2)) {
    if (design.weight_bits > kUsualWeightBits) {
      --design.weight_bits;
    } else {
      shape = shape_with(shape.fine - kOctet, 0, shape.width);
    }
  }
  const double tables = design.is_fixed_rate ? static_cast<double>(fixed_table_bits(shape)) : 0;
  design.most_bits = design.bounds_latents_alone ? room + tables : room - network(shape, design.weight_bits);
  design.bits = options.target_psnr > 0
                    ? std::min(design.most_bits,
                               (latent_bits + 2 * cells / kPatchBlocks) / 0.7 + tables + kLeastTableBits)
                    : design.most_bits;
  double errors[2] = {}, finer_bits = 0;
  for (const PowerCounts& count : counts)
    errors[0] += count.error(level), errors[1] += count.error(level - 0.5),
        finer_bits += cells * count.bits(level - 0.5);
  design.decibels_per_log_bits = std::clamp(
      10 * std::log10(errors[0] / errors[1]) / std::log((finer_bits + 2) / (latent_bits + 1)), 3.0, 20.0);
  return design;
}

}  // namespace warpfuse::texture
