#include <fmt/core.h>

#include <algorithm>
#include <bitset>

#include "runtime/cpu.h"
#include "texture/files/pixels.h"
#include "warpfuse/texture/blocks.h"
#include "warpfuse/texture/material_files.h"
#include "warpfuse/texture/mips.h"

namespace warpfuse::texture {
namespace {

/// A map's entries by their mip, with null for those that are not supplied.
using Chain = std::vector<const ManifestEntry*>;

std::vector<Chain> chains_of(const Manifest& manifest) {
  std::vector<Chain> chains;
  for (const ManifestEntry& entry : manifest.entries)
    if (entry.mip == 0) chains.push_back({&entry});
  for (const ManifestEntry& entry : manifest.entries) {
    if (entry.mip == 0) continue;
    const auto is_named = [&](const Chain& chain) { return chain.front()->name == entry.name; };
    const auto chain = std::ranges::find_if(chains, [&](const Chain& each) {
      return is_named(each) && (entry.mip >= std::ssize(each) || each[entry.mip] == nullptr);
    });
    if (chain == chains.end()) {
      throw ShapeError(fmt::format(
          "'{}' is mip {} of map '{}', but {}", entry.file.string(), entry.mip, entry.name,
          std::ranges::any_of(chains, is_named) ? "so is another file; keep one"
                                                : "no map has that name; give it the name of its mip 0"));
    }
    chain->resize(std::max<size_t>(chain->size(), entry.mip + 1));
    chain->at(entry.mip) = &entry;
  }
  return chains;
}

/// `channels` of each map, where 0 stands for one or more that are yet to be read.
void check_channel_total(const std::vector<Chain>& chains, const std::vector<int>& channels) {
  int total = 0;
  std::string list;
  for (size_t i = 0; i < chains.size(); ++i) {
    total += std::max(channels[i], 1);
    if (i > kMaxChannels) continue;
    list += fmt::format("{}'{}'{}", i > 0 ? ", " : "", chains[i].front()->name,
                        channels[i] > 0 ? fmt::format(" ({})", channels[i]) : "");
  }
  if (total <= kMaxChannels) return;
  throw ShapeError(
      fmt::format("too many channels: a set holds {}, but the maps have {}{}: {}{}; leave out a map, or keep "
                  "fewer of its "
                  "channels with a manifest's channelSwizzle",
                  kMaxChannels, std::ranges::count(channels, 0) > 0 ? "at least " : "", total, list,
                  chains.size() > kMaxChannels + 1 ? " and more" : ""));
}

/// Grey stands for R, G and B. Of two channels the second is A, and also G unless B or A is asked for too.
io::Image swizzled(const io::Image& image, const std::string& swizzle, const std::filesystem::path& file) {
  const bool is_pair = swizzle.find_first_of("BA") == std::string::npos;
  const std::array<int, 4> places[] = {
      {0, 0, 0, -1}, {0, is_pair ? 1 : 0, 0, 1}, {0, 1, 2, -1}, {0, 1, 2, 3}};
  std::vector<int> channels;
  for (const char letter : swizzle) {
    const size_t index = std::string_view("RGBA").find(letter);
    channels.push_back(index < 4 ? places[image.channels - 1][index] : -1);
    if (channels.back() >= 0) continue;
    throw ShapeError(fmt::format("'{}' has no channel {}, which the channelSwizzle {} asks for",
                                 file.string(), letter, swizzle));
  }
  return with_channels(image, channels);
}

io::Image read_entry(const ManifestEntry& entry) {
  io::Image image = io::read_image(entry.file);
  if (entry.is_flipped) flip_vertically(image);
  if (!entry.swizzle.empty()) return swizzled(image, entry.swizzle, entry.file);
  return image;
}

void settle_guesses(Texture& texture, const ManifestEntry& entry) {
  io::Image& image = texture.mips.front();
  const bool is_one_quantity =
      entry.mask_channel == 0 || (!entry.semantics.empty() && entry.semantics.begin()->second.size() == 1);
  if (is_one_quantity && is_grey_as_colour(image)) image = with_channels(image, std::array{0});
  if (texture.mask_channel != image.channels - 1) texture.mask_channel.reset();
  if (image.bit_depth() == 32) texture.label.is_srgb = false;
  if (image.bit_depth() < 32) texture.label.block_format = natural_block_format(image.channels);
}

/// With its images at the sizes of their files, and in no place among the channels.
Texture read_map(const Chain& chain) {
  const ManifestEntry& entry = *chain.front();
  Texture texture{.label = {entry.name, 0, entry.is_srgb, entry.block_format},
                  .mips = std::vector<io::Image>(chain.size()),
                  .mask_channel = entry.mask_channel};
  texture.mips.front() = read_entry(entry);
  if (entry.is_guess) settle_guesses(texture, entry);

  const int channels = texture.channels();
  if (entry.loss_scale.size() != 1 && std::ssize(entry.loss_scale) != channels) {
    throw ShapeError(fmt::format("map '{}' has {} channel(s), but its lossFunctionScale has {} numbers",
                                 entry.name, channels, entry.loss_scale.size()));
  }
  for (int i = 0; i < channels; ++i) texture.loss_scale.at(i) = entry.loss_scale[i % entry.loss_scale.size()];
  if (const int mask = texture.mask_channel.value_or(0); mask >= channels) {
    throw ShapeError(fmt::format("the mask of map '{}' is channel {}, but the map has only {}", entry.name,
                                 "RGBA"[mask % 4], std::string_view("RGBA", channels)));
  }

  for (size_t mip = 1; mip < chain.size(); ++mip) {
    if (chain[mip] == nullptr) continue;
    const std::filesystem::path& file = chain[mip]->file;
    io::Image image = read_entry(*chain[mip]);
    if (chain[mip]->swizzle.empty() && !entry.swizzle.empty()) image = swizzled(image, entry.swizzle, file);
    if (channels == 1 && is_grey_as_colour(image)) image = with_channels(image, std::array{0});
    if (image.channels != channels) {
      throw ShapeError(fmt::format("'{}' has {} channel(s), but mip 0 of map '{}' has {}", file.string(),
                                   image.channels, entry.name, channels));
    }
    texture.mips[mip] = with_depth(std::move(image), texture.mips.front().bit_depth());
  }
  return texture;
}

/// Maps that ask for a place come first. check(material) finds those that overlap.
void place_channels(Material& material, const std::vector<Chain>& chains) {
  std::bitset<kMaxChannels> taken;
  for (const bool asks : {true, false}) {
    for (size_t i = 0; i < chains.size(); ++i) {
      const std::optional<int> wanted = chains[i].front()->first_channel;
      if (wanted.has_value() != asks) continue;
      Texture& texture = material.textures[i];
      const std::bitset<kMaxChannels> run((1U << texture.channels()) - 1);
      int& first = texture.label.first_channel = wanted.value_or(0);
      while (!asks && (taken & run << first).any()) ++first;
      taken |= run << first;
    }
  }
}

int side_of(const Material& material, int wanted, int64_t io::Image::*side) {
  if (wanted > 0) return wanted;
  const auto length = [&](const Texture& texture) { return texture.mips.front().*side; };
  const Texture& largest = *std::ranges::max_element(material.textures, {}, length);
  if (length(largest) <= kMaxSide) return static_cast<int>(length(largest));
  throw ShapeError(fmt::format("map '{}' is {}x{}, but a side may be at most {}; ask for smaller dimensions",
                               largest.label.name, largest.mips.front().width, largest.mips.front().height,
                               kMaxSide));
}

void bring_to_size(Material& material, const std::vector<Chain>& chains, int width, int height, int threads,
                   const WarningHandler& notice) {
  std::vector<std::pair<Texture*, int>> misfits;
  for (size_t i = 0; i < chains.size(); ++i) {
    for (const ManifestEntry* entry : chains[i]) {
      if (entry == nullptr) continue;
      const int mip = entry->mip;
      if (mip >= full_mip_count(width, height)) {
        throw ShapeError(fmt::format("'{}' is mip {}, but the mips of {}x{} end at {}", entry->file.string(),
                                     mip, width, height, full_mip_count(width, height) - 1));
      }
      const io::Image& image = material.textures[i].mips[mip];
      if (image.width == mip_side(width, mip) && image.height == mip_side(height, mip)) continue;
      misfits.emplace_back(&material.textures[i], mip);
      if (!notice) continue;
      notice(fmt::format("'{}' is {}x{}, and is resampled to {}x{}", entry->file.string(), image.width,
                         image.height, mip_side(width, mip), mip_side(height, mip)));
    }
  }
  cpu::parallel_for(threads, std::ssize(misfits), [&](int64_t index, int /*worker*/) {
    const auto [texture, mip] = misfits[index];
    texture->mips[mip] =
        resampled(texture->mips[mip], mip_side(width, mip), mip_side(height, mip), texture->label.is_srgb);
  });
}

}  // namespace

Material load_material(const Manifest& manifest, int threads, const WarningHandler& notice) {
  const std::vector<Chain> chains = chains_of(manifest);
  if (chains.empty()) throw ShapeError("a material needs at least one map");
  if (std::max(manifest.width, manifest.height) > kMaxSide) {
    throw ShapeError(fmt::format("the dimensions are {}x{}, but a side may be at most {}", manifest.width,
                                 manifest.height, kMaxSide));
  }
  std::vector<int> channels(chains.size());
  std::ranges::transform(chains, channels.begin(),
                         [](const Chain& chain) { return chain[0]->swizzle.size(); });
  check_channel_total(chains, channels);
  for (const ManifestEntry& entry : manifest.entries) {
    if (std::error_code error; exists(entry.file, error) || error) continue;
    const bool is_ascii =
        std::ranges::all_of(entry.file.filename().string(), [](unsigned char c) { return c < 128; });
    throw FileError(fmt::format(
        "map '{}' is missing: there is no file '{}'{}", entry.name, entry.file.string(),
        is_ascii ? ""
                 : "; if one looks the same, copy its name, since macOS encodes accents in another way"));
  }

  Material material{std::vector<Texture>(chains.size())};
  cpu::parallel_for(threads, std::ssize(chains), [&](int64_t index, int /*worker*/) {
    material.textures[index] = read_map(chains[index]);
  });
  std::ranges::transform(material.textures, channels.begin(), &Texture::channels);
  check_channel_total(chains, channels);
  place_channels(material, chains);
  bring_to_size(material, chains, side_of(material, manifest.width, &io::Image::width),
                side_of(material, manifest.height, &io::Image::height), threads, notice);
  generate_mips(material, std::ssize(*std::ranges::max_element(chains, {}, &Chain::size)), threads);
  return material;
}

}  // namespace warpfuse::texture
