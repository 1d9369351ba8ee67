#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/cpu.h"
#include "texture/files/names.h"
#include "texture/files/pixels.h"
#include "warpfuse/io/file.h"
#include "warpfuse/texture/blocks.h"
#include "warpfuse/texture/material_files.h"

namespace warpfuse::texture {
namespace {

namespace fs = std::filesystem;

bool is_hdr(const Texture& texture) { return texture.mips.front().bit_depth() == 32; }

BlockFormat own_block_format(const Texture& texture) {
  const BlockFormat advice = texture.label.block_format;
  const bool is_encodable =
      advice != BlockFormat::kNone && advice != BlockFormat::kBc2 && advice != BlockFormat::kBc6;
  return is_encodable ? advice : natural_block_format(texture.channels());
}

BlockFormat block_format_of(const Texture& texture, const SaveOptions& options) {
  return options.block_format.value_or(is_hdr(texture) ? BlockFormat::kNone : own_block_format(texture));
}

int channels_held(const Texture& texture, BlockFormat format) {
  constexpr int kRoom[] = {4, 3, 4, 4, 1, 2, 3, 4};
  return std::min(texture.channels(), kRoom[static_cast<int>(format)]);
}

std::string extension_for(const Texture& texture, const SaveOptions& options) {
  constexpr const char* kExtensions[] = {".png", ".png", ".exr", ".tga"};
  if (block_format_of(texture, options) != BlockFormat::kNone) return ".dds";
  if (options.image_format == ImageFormat::kAuto && is_hdr(texture)) return ".exr";
  return kExtensions[static_cast<int>(options.image_format)];
}

std::string encode_image(const io::Image& image, const fs::path& extension) {
  if (extension == ".exr") return io::encode_exr(with_depth(image, 32));
  if (extension == ".tga") return io::encode_tga(with_depth(image, 8));
  return image.bit_depth() == 32 ? io::encode_png(with_depth(image, 16)) : io::encode_png(image);
}

Material material_of(io::Image image) {
  Material material;
  material.textures.emplace_back().mips.push_back(std::move(image));
  return material;
}

void tell_of_losses(const Texture& texture, const SaveOptions& options, const WarningHandler& notice) {
  const std::string& name = texture.label.name;
  const BlockFormat format = block_format_of(texture, options);
  if (const int held = channels_held(texture, format); held < texture.channels()) {
    notice(fmt::format("{} holds {} of the {} channels of map '{}'", block_format_name(format), held,
                       texture.channels(), name));
  }
  if (!is_hdr(texture)) return;
  if (const std::string extension = extension_for(texture, options); extension != ".exr") {
    notice(fmt::format("map '{}' has floats, which its {} file clamps to 0..1", name, extension));
  } else if (!options.block_format) {
    notice(fmt::format("map '{}' has floats, so it is saved as EXR; there is no BC6 encoder", name));
  }
}

}  // namespace

Manifest plan_images(const Material& material, const fs::path& folder, const SaveOptions& options) {
  check(material);
  if (options.block_format && options.block_format != BlockFormat::kNone)
    check_encodable(*options.block_format);
  std::vector<std::string> stems(material.textures.size());
  std::ranges::transform(material.textures, stems.begin(),
                         [](const Texture& texture) { return safe_file_name(texture.label.name); });
  stems = distinct(stems);

  Manifest plan{material.width(), material.height()};
  for (size_t i = 0; i < stems.size(); ++i) {
    const Texture& texture = material.textures[i];
    const auto& [name, first_channel, is_srgb, block_format] = texture.label;
    const std::string extension = extension_for(texture, options);
    plan.entries.push_back(
        {.file = folder / (stems[i] + extension),
         .name = name,
         .is_srgb = is_srgb,
         .block_format = block_format,
         .first_channel = first_channel,
         .loss_scale = {texture.loss_scale.begin(), texture.loss_scale.begin() + texture.channels()},
         .mask_channel = texture.mask_channel});
    for (int mip = 1; options.saves_mips && extension != ".dds" && mip < material.mips(); ++mip)
      plan.entries.push_back({folder / "mips" / fmt::format("{}.{}{}", stems[i], mip, extension), name, mip});
  }
  return plan;
}

Manifest save_images(const Material& material, const fs::path& folder, const SaveOptions& options,
                     int threads, const WarningHandler& notice) {
  Manifest plan = plan_images(material, folder, options);
  std::vector<const Texture*> owners;
  for (size_t maps = 0; const ManifestEntry& entry : plan.entries) {
    owners.push_back(entry.mip == 0 ? &material.textures[maps++] : owners.back());
    if (entry.mip == 0 && notice) tell_of_losses(*owners.back(), options, notice);
    io::create_folder(entry.file.parent_path());
  }

  // Blocks share one image among the threads, and the other formats cannot.
  std::vector<std::string> files(owners.size());
  cpu::parallel_for(threads, std::ssize(files), [&](int64_t i, int /*worker*/) {
    const fs::path extension = plan.entries[i].file.extension();
    if (extension != ".dds") files[i] = encode_image(owners[i]->mips[plan.entries[i].mip], extension);
  });
  for (size_t i = 0; i < files.size(); ++i) {
    const fs::path& path = plan.entries[i].file;
    // A file system may also ignore accents' case, or hold links.
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (std::error_code absent; !equivalent(path, plan.entries[earlier].file, absent)) continue;
      throw FileError(fmt::format("cannot write '{}': it is the same file as '{}'; rename one of the maps",
                                  path.string(), plan.entries[earlier].file.string()));
    }
    if (const BlockFormat format = block_format_of(*owners[i], options); format != BlockFormat::kNone)
      files[i] = encode_dds(owners[i]->mips, format, owners[i]->label.is_srgb, threads);
    io::write_file(path, std::exchange(files[i], {}));
  }
  return plan;
}

BlockQuality block_quality(const Material& material, std::optional<BlockFormat> format, int threads) {
  constexpr int kChannels[] = {0, 1, 2, 3};
  check(material);
  BlockQuality quality;
  double squared_error = 0;
  int channels = 0;
  for (const Texture& texture : material.textures) {
    const BlockFormat chosen = format.value_or(own_block_format(texture));
    const int held = channels_held(texture, chosen);
    io::Image image = with_channels(texture.mips.front(), std::span(kChannels, held));
    if (is_hdr(texture)) image = with_depth(std::move(image), 16);
    io::Image decoded =
        decode_blocks(encode_blocks(image, chosen, threads), chosen, image.width, image.height, held);
    const double psnr = compare(material_of(std::move(image)), material_of(std::move(decoded)), threads).psnr;
    squared_error += held * std::pow(10, -psnr / 10);
    channels += held;
    quality.bits_per_texel += bits_per_texel(chosen);
  }
  quality.psnr = 10 * std::log10(channels / squared_error);
  return quality;
}

}  // namespace warpfuse::texture
