#include "cli/texture/lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/terminal.h"
#include "measure/run_table.h"
#include "texture/files/names.h"
#include "warpfuse/texture/blocks.h"

namespace warpfuse::cli {
namespace {

std::string decibels(double psnr) { return fmt::format("{:.2f} dB", psnr > 0 ? psnr : 0); }

/// JSON has no infinity.
Results json_psnr(double psnr) { return std::isinf(psnr) ? Results("inf") : Results(psnr); }

/// Of the characters that scripts expect, all different, and padded to one width.
std::vector<std::string> plain_names(const texture::SetInfo& info) {
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; };
  std::vector<std::string> names;
  for (const texture::TextureInfo& map : info.textures) {
    names.push_back(map.label.name.empty() ? "_" : map.label.name);
    std::ranges::replace_if(names.back(), is_odd, '_');
  }
  names = texture::distinct(names);
  const size_t width = std::ranges::max(names, {}, &std::string::size).size();
  for (std::string& name : names) name.resize(width, ' ');
  return names;
}

std::string traits_of(const texture::TextureInfo& map) {
  const auto& [name, first, is_srgb, block_format] = map.label;
  return fmt::format(
      "{}, {}, {}{}",
      map.channels == 1 ? fmt::format("channel {}", first)
                        : fmt::format("channels {}-{}", first, first + map.channels - 1),
      map.bit_depth == 32 ? "float" : fmt::format("{}-bit", map.bit_depth), is_srgb ? "sRGB" : "linear",
      block_format == texture::BlockFormat::kNone ? "" : ", " + block_format_name(block_format));
}

}  // namespace

texture::SetInfo shape_of(const texture::Material& material) {
  texture::SetInfo info{material.width(), material.height(), material.mips(), material.channels()};
  for (const texture::Texture& map : material.textures)
    info.textures.push_back({map.label, map.channels(), map.mips.front().bit_depth()});
  return info;
}

Results print_shape(const texture::SetInfo& info, bool lists_maps) {
  print_result("Dimensions: {}x{}, {} channels, {} mip level(s)\n", info.width, info.height, info.channels,
               info.mips);
  Results results = {
      {"width", info.width}, {"height", info.height}, {"channels", info.channels}, {"mips", info.mips}};
  for (const texture::TextureInfo& map : info.textures) {
    if (lists_maps) print_result("Map '{}': {}\n", measure::printable(map.label.name), traits_of(map));
    results["textures"].push_back({{"name", map.label.name},
                                   {"first_channel", map.label.first_channel},
                                   {"channels", map.channels},
                                   {"bit_depth", map.bit_depth},
                                   {"srgb", map.label.is_srgb},
                                   {"block_format", block_format_name(map.label.block_format)}});
  }
  return results;
}

Results print_size(const texture::TextureSet& set) {
  const texture::SetInfo& info = set.info();
  print_result("Base compression rate: --bitsPerPixel {:.3f}\n", set.bits_per_texel());
  print_result("Latent shape: --gridSizeScale 4 --numFeatures {}\n", info.features);
  print_result("Decoding: {} rate, {} multiply-adds a texel\n", info.is_fixed_rate ? "fixed" : "variable",
               info.multiply_adds);
  print_result("File size: {} bytes, {:.3f} bits per pixel\n", set.bytes().size(), set.bits_per_texel());
  return {{"bytes", set.bytes().size()},       {"bits_per_texel", set.bits_per_texel()},
          {"latent_bytes", info.latent_bytes}, {"features", info.features},
          {"fixed_rate", info.is_fixed_rate},  {"multiply_adds", info.multiply_adds}};
}

Results print_block_quality(const texture::BlockQuality& quality) {
  print_result("Combined BCn PSNR: {}, bit rate: {}.0 bpp\n", decibels(quality.psnr), quality.bits_per_texel);
  return {{"block_psnr_db", json_psnr(quality.psnr)}, {"block_bits_per_texel", quality.bits_per_texel}};
}

void print_attempt(const texture::Progress& progress) {
  print_result("Experiment {}: {:.2f} bpp\n", progress.attempt, progress.bits_per_texel);
}

void print_training(const texture::Progress& progress, double step_seconds) {
  print_result("Training: {} steps, {:.4f} ms/step, intermediate PSNR: {}\n", progress.step,
               step_seconds * 1e3, decibels(progress.psnr));
}

void print_selected_rate(const texture::TextureSet& set, double psnr) {
  print_result("Selected compression rate: {:.3f} bpp, {} PSNR\n", set.bits_per_texel(), decibels(psnr));
}

Results print_decoding_time(double seconds, const Device& device) {
  print_result("CUDA decompression time: {:.3f} ms{}\n", seconds * 1e3,
               device.is_gpu() ? "" : " (on the CPU)");
  return {{"decoding_seconds", seconds}};
}

Results print_quality(const texture::SetInfo& info, const texture::Quality& quality) {
  Results results = {{"psnr_db", json_psnr(quality.psnr)}};
  for (size_t mip = 0; mip < quality.mip_psnr.size(); ++mip) {
    if (quality.mip_psnr.size() > 1) print_result("MIP {} PSNR: {}\n", mip, decibels(quality.mip_psnr[mip]));
    results["mip_psnr_db"].push_back(json_psnr(quality.mip_psnr[mip]));
  }
  print_result("Overall PSNR (FP16 weights): {}\n", decibels(quality.psnr));
  const std::vector<std::string> names = plain_names(info);
  for (size_t i = 0; i < names.size(); ++i) {
    print_result("  {} : {} [{}]\n", names[i], decibels(quality.texture_psnr[i]),
                 traits_of(info.textures[i]));
    results["texture_psnr_db"].push_back(json_psnr(quality.texture_psnr[i]));
  }
  return results;
}

}  // namespace warpfuse::cli
