#include "warpfuse/texture/material.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/cpu.h"
#include "texture/samples.h"

namespace warpfuse::texture {
namespace {

void check_mips(const Texture& texture, const Material& material) {
  const std::string& name = texture.label.name;
  if (std::ssize(texture.mips) != material.mips()) {
    throw ShapeError(fmt::format("map '{}' has {} mips, but the first map has {}", name, texture.mips.size(),
                                 material.mips()));
  }
  for (int mip = 0; const io::Image& image : texture.mips) {
    io::check(image);
    const int width = mip_side(material.width(), mip), height = mip_side(material.height(), mip);
    if (image.width != width || image.height != height) {
      throw ShapeError(fmt::format("mip {} of map '{}' is {}x{}, but must be {}x{}", mip, name, image.width,
                                   image.height, width, height));
    }
    if (image.channels != texture.channels() || image.bit_depth() != texture.mips.front().bit_depth())
      throw ShapeError(
          fmt::format("mip {} of map '{}' has other channels or bits than its mip 0", mip, name));
    ++mip;
  }
}

void check_label(const Texture& texture) {
  const auto& [name, first, is_srgb, block_format] = texture.label;
  if (name.size() > kMaxNameBytes)
    throw ShapeError(fmt::format("the name of map '{:.40}...' is over {} bytes", name, kMaxNameBytes));
  if (first < 0 || first > kMaxChannels - texture.channels()) {
    throw ShapeError(fmt::format("too many channels: map '{}' has {} from number {} on, but a set holds {}",
                                 name, texture.channels(), first, kMaxChannels));
  }
  if (block_format < BlockFormat::kNone || block_format > BlockFormat::kBc7)
    throw ShapeError(fmt::format("map '{}' has an unknown block format", name));
  if (const int mask = texture.mask_channel.value_or(0); mask < 0 || mask >= texture.channels())
    throw ShapeError(fmt::format("map '{}' has no channel {} to be its mask", name, mask));
  if (!std::ranges::all_of(texture.loss_scale,
                           [](float scale) { return scale >= 0 && std::isfinite(scale); }))
    throw ShapeError(fmt::format("the loss scales of map '{}' must be finite, and not negative", name));
}

/// For each texel, whether the mask is 0. Empty if there is none.
std::vector<bool> masked_texels(const Material& material, int mip) {
  std::vector<bool> masked;
  for (const Texture& texture : material.textures) {
    const auto scan = [&](const auto& samples) {
      for (size_t i = *texture.mask_channel; i < samples.size(); i += texture.channels())
        masked.push_back(samples[i] == 0);
    };
    if (texture.mask_channel) std::visit(scan, texture.mips[mip].samples);
  }
  return masked;
}

double squared_error(const io::Image& source, const io::Image& result, const std::vector<bool>& masked,
                     int threads) {
  if (source.width != result.width || source.height != result.height || source.channels != result.channels)
    throw ShapeError("only materials of the same shapes can be compared");
  const int64_t row_samples = source.width * source.channels;
  std::vector<double> of_rows(source.height);
  const auto compare_rows = [&](const auto& these, const auto& those) {
    cpu::parallel_for(threads, source.height, [&](int64_t row, int /*worker*/) {
      double sum = 0;
      for (int64_t i = row * row_samples; i < (row + 1) * row_samples; ++i) {
        const double error = level_of(these[i]) - level_of(those[i]);
        sum += masked.empty() || !masked[i / source.channels] ? error * error : 0;
      }
      of_rows[row] = sum;
    });
  };
  std::visit(compare_rows, source.samples, result.samples);
  return std::accumulate(of_rows.begin(), of_rows.end(), 0.0);
}

}  // namespace

int Material::channels() const {
  int end = 0;
  for (const Texture& texture : textures)
    end = std::max(end, texture.label.first_channel + texture.channels());
  return end;
}

int full_mip_count(int width, int height) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(std::max(width, height))));
}

void check(const Material& material) {
  if (material.textures.empty()) throw ShapeError("a material needs at least one map");
  std::array<const Texture*, kMaxChannels> owners = {};
  const Texture* mask = nullptr;
  for (const Texture& texture : material.textures) {
    const std::string& name = texture.label.name;
    if (texture.mips.empty()) throw ShapeError(fmt::format("map '{}' has no image", name));
    if (const io::Image& image = texture.mips.front(); std::max(image.width, image.height) > kMaxSide) {
      throw ShapeError(fmt::format("map '{}' is {}x{}, but a side may be at most {}", name, image.width,
                                   image.height, kMaxSide));
    }
    if (material.mips() > full_mip_count(material.width(), material.height()))
      throw ShapeError(fmt::format("map '{}' has mips beyond 1x1", name));
    check_mips(texture, material);
    check_label(texture);
    for (int i = 0, channel = texture.label.first_channel; i < texture.channels(); ++i, ++channel) {
      if (const Texture* other = std::exchange(owners[channel], &texture))
        throw ShapeError(
            fmt::format("maps '{}' and '{}' both take channel {}", other->label.name, name, channel));
    }
    if (const Texture* other = texture.mask_channel ? std::exchange(mask, &texture) : nullptr)
      throw ShapeError(
          fmt::format("maps '{}' and '{}' are both masks, but a set has one", other->label.name, name));
  }
}

Quality compare(const Material& source, const Material& result, int threads, bool discards_masked_texels) {
  check(source);
  check(result);
  if (source.textures.size() != result.textures.size() || source.mips() != result.mips())
    throw ShapeError("only materials with as many maps and mips can be compared");
  const auto psnr = [](double error, int64_t samples) {
    return error == 0 ? INFINITY : 10 * std::log10(static_cast<double>(samples) / error);
  };
  Quality quality;
  for (int mip = 0; mip < source.mips(); ++mip) {
    const std::vector<bool> masked =
        discards_masked_texels ? masked_texels(source, mip) : std::vector<bool>();
    const int64_t discarded = std::count(masked.begin(), masked.end(), true);
    double all_error = 0;
    int64_t all_samples = 0;
    for (size_t i = 0; i < source.textures.size(); ++i) {
      const io::Image& image = source.textures[i].mips[mip];
      const double error = squared_error(image, result.textures[i].mips[mip], masked, threads);
      const int64_t samples = (image.width * image.height - discarded) * image.channels;
      if (mip == 0) quality.texture_psnr.push_back(psnr(error, samples));
      all_error += error;
      all_samples += samples;
    }
    quality.mip_psnr.push_back(psnr(all_error, all_samples));
  }
  quality.psnr = quality.mip_psnr.front();
  return quality;
}

}  // namespace warpfuse::texture
