#include "texture/encoder/targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/cpu.h"
#include "texture/samples.h"

namespace warpfuse::texture {
namespace {

/// The outputs that span the widest channel, which gives the usual ones a size near 1.
constexpr float kOutputSpan = 8;

struct Extent {
  float low = std::numeric_limits<float>::infinity();
  float high = -std::numeric_limits<float>::infinity();
  double sum = 0;
  int64_t count = 0;

  void add(const Extent& other) {
    *this = {std::min(low, other.low), std::max(high, other.high), sum + other.sum, count + other.count};
  }
};

/// Of the levels of each of its channels, in all mips.
std::array<Extent, 4> extents_of(const Texture& texture, int threads) {
  std::array<Extent, 4> all;
  for (const io::Image& image : texture.mips) {
    std::vector<std::array<Extent, 4>> of_rows(image.height);
    const auto scan = [&](const auto& samples) {
      cpu::parallel_for(threads, image.height, [&](int64_t y, int /*worker*/) {
        for (int channel = 0; channel < image.channels; ++channel) {
          Extent row;
          for (int64_t x = 0; x < image.width; ++x) {
            const float level = level_of(samples[(y * image.width + x) * image.channels + channel]);
            row.add({level, level, level, 1});
          }
          of_rows[y][channel] = row;
        }
      });
    };
    std::visit(scan, image.samples);
    for (const auto& row : of_rows) {
      for (int channel = 0; channel < image.channels; ++channel) all[channel].add(row[channel]);
    }
  }
  return all;
}

/// Errors in all outputs count alike, so a channel's weight goes into its scale.
Channel channel_of(const Texture& texture, int index, const Extent& extent, float heaviest) {
  if (!std::isfinite(extent.sum)) {
    throw ShapeError(fmt::format("channel {} of map '{}' has a sample that is infinite or not a number",
                                 index, texture.label.name));
  }
  if (extent.low == extent.high) {
    const auto* floats = std::get_if<std::vector<float>>(&texture.mips.front().samples);
    const float sample = floats != nullptr ? (*floats)[index] : extent.low;
    return {sample, 0, sample, sample};
  }
  // Any less, and a GPU's rounding would show in the channel.
  constexpr float kLeastWeight = 0.01F;
  const float weight = heaviest > 0 ? std::max(texture.loss_scale[index] / heaviest, kLeastWeight) : 1;
  return {static_cast<float>(extent.sum / static_cast<double>(extent.count)),
          1 / (kOutputSpan * std::sqrt(weight)), extent.low, extent.high};
}

/// Calls `visit(x, y, targets)` for the texels of a patch that the mip has.
template <class Visit>
void for_each_texel(const Patch& patch, uint16_t* targets, int stride, const Visit& visit) {
  const Mip& mip = patch.mip;
  for (int down = 0; down < kPatchSide; ++down) {
    const int y = wrapped_once(kOrigin + kPatchSide * patch.y + down, kPatchSide * mip.down);
    for (int across = 0; across < kPatchSide && y < mip.height; ++across) {
      const int x = wrapped_once(kOrigin + kPatchSide * patch.x + across, kPatchSide * mip.across);
      if (x < mip.width) visit(x, y, targets + int64_t{Targets::texel_index(across, down)} * stride);
    }
  }
}

}  // namespace

Description describe(const Material& material, int threads) {
  Description description{.geometry = {material.width(), material.height(), material.mips()}};
  Finish& finish = description.finish;
  finish.channels = material.channels();
  float heaviest = 0;
  for (const Texture& texture : material.textures)
    heaviest = std::max(heaviest, std::ranges::max(std::span(texture.loss_scale).first(texture.channels())));
  for (const Texture& texture : material.textures) {
    description.textures.push_back({texture.label, texture.channels(), texture.mips.front().bit_depth()});
    const std::array<Extent, 4> extents = extents_of(texture, threads);
    const int first = texture.label.first_channel;
    for (int i = 0; i < texture.channels(); ++i)
      finish.channel[first + i] = channel_of(texture, i, extents[i], heaviest);
    if (texture.mask_channel) {
      finish.mask_channel = first + *texture.mask_channel;
      description.mask = mask_of(description.geometry, texture, *texture.mask_channel);
    }
  }
  float widest = 1;
  for (const Channel& channel : finish.channel) widest = std::max(widest, channel.high - channel.low);
  for (Channel& channel : finish.channel) channel.scale *= widest;
  return description;
}

Targets targets_of(const Material& material, const Description& description, bool discards_masked_texels,
                   int threads) {
  const Geometry& geometry = description.geometry;
  const Finish& finish = description.finish;
  const int stride = round_up(finish.channels, 2);
  Targets targets{stride, {}, LargeArray<uint16_t>(int64_t{geometry.patches} * kPatchTexels * stride)};
  std::array<float, kOutputs> targets_per_level = {};
  for (int i = 0; i < finish.channels; ++i) {
    const auto [offset, scale, low, high] = finish.channel[i];
    if (scale == 0) continue;
    targets.scales[i] = {(low - offset) / scale, (high - low) / scale / kTopTarget};
    targets_per_level[i] = kTopTarget / std::max(high - low, 1e-20F);
  }

  const auto fill_patch = [&](int level, const Patch& patch) {
    uint16_t* own = &targets.levels[int64_t{patch.ahead(0)} * kPatchTexels * stride];
    std::fill_n(own, kPatchTexels * stride, kIgnoredTarget);
    for (const Texture& texture : material.textures) {
      const io::Image& image = texture.mips[level];
      for (int i = 0, channel = texture.label.first_channel; i < image.channels; ++i, ++channel) {
        const float low = finish.channel[channel].low, factor = targets_per_level[channel];
        const auto fill_channel = [&](const auto& samples) {
          for_each_texel(patch, own, stride, [&](int x, int y, uint16_t* texel) {
            const float sample = level_of(samples[(y * image.width + x) * image.channels + i]);
            texel[channel] =
                static_cast<uint16_t>(std::min((sample - low) * factor + 0.5F, float{kTopTarget}));
          });
        };
        if (factor > 0) std::visit(fill_channel, image.samples);
      }
    }
    if (finish.mask_channel == kNoMask) return;
    for_each_texel(patch, own, stride, [&](int x, int y, uint16_t* texel) {
      const MaskState state = mask_state(description.mask.data(), patch.mip, x, y);
      if (state != kBetween) texel[finish.mask_channel] = kIgnoredTarget;
      if (state == kZero && discards_masked_texels) std::fill_n(texel, stride, kIgnoredTarget);
    });
  };
  for (int level = 0; level < geometry.mips; ++level) {
    const Mip& mip = geometry.mip[level];
    cpu::parallel_for(threads, mip.down, [&](int64_t y, int /*worker*/) {
      for (int x = 0; x < mip.across; ++x) fill_patch(level, {mip, x, static_cast<int>(y)});
    });
  }
  return targets;
}

}  // namespace warpfuse::texture
