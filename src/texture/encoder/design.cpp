// Its constants were fitted to the three materials of the benchmarks, at 1.1 to 5 bits a texel.
#include "texture/encoder/design.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "texture/encoder/water_filling.h"
#include "texture/format/file.h"

namespace warpfuse::texture {
namespace {

/// Of the bits, what theory may count on. Scalar quantisers, tables and the coarse grid take the rest.
constexpr double kEfficiency = 0.7;
/// A fine feature pays for its parameters from so many bits' worth on.
constexpr double kFeatureBits = 2000;
/// There are enough features to take the bits at so many each.
constexpr double kMostBitsPerLatent = 2.5;
/// More than this adds 0.03 dB at the most.
constexpr int kUsualInputs = 112;
constexpr int kUsualWidth = 48;
constexpr int kUsualWeightBits = 8;
constexpr double kLeastModelBits = 2000;
/// Keeps a set of 8192 x 8192 with mips under 8 GB while it trains.
constexpr int64_t kMostFineLatents = 280'000'000;
constexpr int kFeaturesAtAnySize = 40;

/// In a cell's outputs together. Training does a little better than theory.
double allowed_error(const Finish& finish, double psnr) {
  double sum = 0;
  for (const Channel& channel : finish.channel)
    sum += channel.scale > 0 ? 1 / (channel.scale * channel.scale) : 0;
  return psnr > 0 ? 1.2 * std::pow(10, -psnr / 10) * sum * kBlockTexels : 0;
}

/// As a base-2 logarithm: an error of some 60 dB in the channel that counts most, beyond which a GPU's 16-bit
/// sums show.
double lowest_level(const Finish& finish) {
  float scale = INFINITY;
  for (const Channel& channel : finish.channel)
    scale = channel.scale > 0 ? std::min(scale, channel.scale) : scale;
  return std::isinf(scale) ? 0 : -20 - 2 * std::log2(scale);
}

/// Sorts them by their worth, and returns how many to code. What is left out leaves `error` within reach.
int rank(std::vector<Component>& components, const WaterFilling& theory, double level, double cells,
         double error) {
  std::vector<std::pair<double, Component>> ranked;
  for (Component& component : components) {
    const double tie_break = 1e-6 * component.power / std::exp2(level);
    ranked.emplace_back(cells * (theory.worth(ranked.size(), level) + tie_break), std::move(component));
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<double, Component>::first);
  for (size_t i = 0; i < ranked.size(); ++i) components[i] = std::move(ranked[i].second);

  auto count = std::ssize(ranked);
  for (double left_out = 0; count > 0; --count) {
    left_out += components[count - 1].power;
    if (ranked[count - 1].first > kFeatureBits || (error > 0 && left_out > error / 2)) break;
  }
  return static_cast<int>(count);
}

/// Inputs are whole sixteens. Repeats fill what the features leave of those, up to `inputs` if they can.
Shape shape_with(int features, int inputs, int width) {
  const int fine = std::clamp(round_up(features, kOctet), kOctet, kMaxFeatures), all = kCoarseFeatures + fine;
  return {fine, std::max(round_up(all, 16), std::min(inputs, (all + fine) / 16 * 16)) - all, width};
}

Shape shape_for(int worthwhile, int components, int64_t cells, int asked) {
  const int affordable =
      std::max(kFeaturesAtAnySize, static_cast<int>(kMostFineLatents / cells) / kOctet * kOctet);
  return shape_with(std::min(components, asked > 0 ? asked : std::min(worthwhile, affordable)),
                    affordable < kMaxFeatures ? 0 : kUsualInputs, kUsualWidth);
}

/// One more quarters the error that rounding the weights adds, and takes its bytes from the latents.
int weight_bits_for(Shape shape, double latent_bits, double water_level) {
  const double balance = std::log2(24 * std::max(latent_bits, 1.0) / shape.params() / water_level) / 2;
  return std::clamp(static_cast<int>(std::lround(balance)), kUsualWeightBits - 1, kMaxWeightBits);
}

/// The network of a small set gives way to its latents: its width and repeats down to `modest` bits, and then
/// its precision and features until it takes half of `room`, or leaves each latent enough.
void shrink(Design& design, int channels, double cells, double modest, double room) {
  Shape& shape = design.shape;
  const auto exceeds = [&](double bits) {
    const int64_t own = network_bits(shape, channels, design.weight_bits);
    return static_cast<double>(own) > bits && own > network_bits(kSmallestShape, channels, kUsualWeightBits);
  };
  const auto starves = [&] {
    return exceeds(std::max(room / 2, room - 2 * cells * shape.fine - 2 * kLeastModelBits));
  };
  if (exceeds(modest)) shape.width = kSmallestShape.width;
  while (shape.repeats >= 16 && exceeds(modest)) shape.repeats -= 16;
  while (design.weight_bits > kUsualWeightBits && starves()) --design.weight_bits;
  while (starves()) shape = shape_with(shape.fine - kOctet, 0, shape.width);
}

/// Steps far finer than the error of what is left out gain nothing, and would slow the latents, which learn
/// in steps.
void forgo_useless_bits(Design& design, const Spectrum& spectrum, double cells) {
  double left_out = 0;
  for (const Component& component : std::span(spectrum.fine).subspan(design.shape.fine))
    left_out += component.power;
  const double useful_level = left_out / design.shape.fine / 32;
  if (design.water_level >= useful_level) return;
  design.water_level = useful_level;
  const double bits =
      WaterFilling(spectrum, design.shape.fine, !design.is_fixed_rate).bits(std::log2(useful_level));
  design.bits = std::min(design.bits, design.least_bits + cells * (bits + design.shape.fine));
}

double decibels_per_log_bits(const WaterFilling& theory, double level) {
  const double finer = level - 0.5, more = (theory.bits(finer) + 2e-5) / (theory.bits(level) + 1e-5);
  return std::clamp(10 * std::log10(theory.error(level) / theory.error(finer)) / std::log(more), 3.0, 20.0);
}

}  // namespace

Design design_set(Spectrum& spectrum, const Description& description, const Options& options,
                  double file_bits, double description_bits) {
  const Geometry& geometry = description.geometry;
  const int channels = description.finish.channels;
  const auto cells = static_cast<double>(geometry.cells(kFine));
  const auto least_network = static_cast<double>(network_bits(kSmallestShape, channels, kUsualWeightBits));
  const bool bounds_latents_alone = least_network > file_bits / 2;
  Description unmasked{geometry, description.textures, description.finish};
  unmasked.finish.mask_channel = kNoMask;
  const double mask_bits = description_bits - static_cast<double>(write_description(unmasked).size());
  const double room =
      bounds_latents_alone ? std::max(0.0, file_bits - mask_bits) : file_bits - description_bits - kFrameBits;
  const double spare = bounds_latents_alone ? room : room - least_network;
  if (!bounds_latents_alone && spare < static_cast<double>(fixed_table_bits(kSmallestShape))) {
    throw ConfigError(
        fmt::format("the exact mask and the maps' names take {:.0f} bytes, and the smallest network {:.0f}, "
                    "but the file may have only {:.0f}; allow more bits",
                    description_bits / 8, least_network / 8, file_bits / 8));
  }
  // A variable rate has tables of its own to pay for.
  const double least_tables = kLeastModelBits + kTileOverheadBits * geometry.tiles;
  Design design{.is_fixed_rate = options.is_fixed_rate || spare < 4 * least_tables};

  const WaterFilling theory(spectrum, spectrum.fine.size(), !design.is_fixed_rate);
  const double error = allowed_error(description.finish, options.target_psnr);
  const double level = theory.level_for(kEfficiency * spare / cells, error, lowest_level(description.finish)),
               latent_bits = cells * theory.bits(level);
  design.water_level = std::exp2(level);
  design.decibels_per_log_bits = decibels_per_log_bits(theory, level);
  const double bits_per_cell = (options.target_psnr > 0 ? latent_bits : spare) / cells;
  const int needed = static_cast<int>(std::min<double>(kMaxFeatures, bits_per_cell / kMostBitsPerLatent));
  design.shape = shape_for(std::max(needed, rank(spectrum.fine, theory, level, cells, error)),
                           kBlockTexels * channels, geometry.cells(kFine), options.features);
  design.weight_bits = weight_bits_for(design.shape, latent_bits, design.water_level);
  shrink(design, channels, cells, 0.05 * std::min(room, 1.5 * latent_bits),
         bounds_latents_alone ? INFINITY : room);

  const double tables = design.is_fixed_rate ? static_cast<double>(fixed_table_bits(design.shape)) : 0;
  design.bits = design.most_bits =
      bounds_latents_alone
          ? room + tables
          : room - static_cast<double>(network_bits(design.shape, channels, design.weight_bits));
  design.least_bits = design.is_fixed_rate ? tables + cells / kPatchBlocks : 2 * least_tables;
  if (options.target_psnr > 0)
    design.bits = std::min(design.most_bits, 0.9 * latent_bits + design.least_bits);
  forgo_useless_bits(design, spectrum, cells);
  return design;
}

}  // namespace warpfuse::texture
