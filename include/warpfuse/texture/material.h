// A material's maps as plain images: what goes into the codec, and what comes out.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpfuse/io/image.h"

namespace warpfuse::texture {

inline constexpr int kMaxChannels = 16;
inline constexpr int kMaxSide = 16384;
inline constexpr int kMaxNameBytes = 255;

/// Each has the number in its name.
enum class BlockFormat { kNone, kBc1, kBc2, kBc3, kBc4, kBc5, kBc6, kBc7 };

/// What a compressed file remembers of a map, beside its texels.
struct Label {
  /// Any text, which need not be safe as a file's name.
  std::string name;
  /// Of the map's first channel among the set's. Channels that no map takes decode as 0.
  int first_channel = 0;
  bool is_srgb = false;
  /// Advice for whoever transcodes it.
  BlockFormat block_format = BlockFormat::kNone;

  bool operator==(const Label&) const = default;
};

struct Texture {
  Label label;
  /// From the largest. All have one sample type and number of channels, and the sizes that mip_side() gives.
  std::vector<io::Image> mips;
  /// What multiplies each channel's squared error in training.
  std::array<float, 4> loss_scale = {1, 1, 1, 1};
  /// The channel, of this map's own, whose 0 and 1 come back exactly. A material has one at the most.
  std::optional<int> mask_channel;

  int channels() const { return mips.front().channels; }
};

/// All of its textures have one size and as many mips.
struct Material {
  std::vector<Texture> textures;

  int width() const { return static_cast<int>(textures.front().mips.front().width); }
  int height() const { return static_cast<int>(textures.front().mips.front().height); }
  int mips() const { return static_cast<int>(textures.front().mips.size()); }
  /// Up to the last that a map takes.
  int channels() const;
};

constexpr int mip_side(int side, int mip) { return side >> mip > 0 ? side >> mip : 1; }
/// Down to 1 x 1.
int full_mip_count(int width, int height);

/// Throws ShapeError, naming the map, unless `material` is as described above and within the limits.
void check(const Material& material);

/// In decibels, and infinite where nothing differs. Samples count from 0 to 1, and floats beyond 1 by their
/// logarithm: x is 1 + ln x.
struct Quality {
  /// Of mip 0, with every channel weighted equally.
  double psnr = 0;
  /// Of mip 0, in the order of the material's textures.
  std::vector<double> texture_psnr;
  std::vector<double> mip_psnr;
};

/// The two have the same shapes, though their sample types may differ. With `discards_masked_texels`, those
/// where the source's mask is 0 are left out.
Quality compare(const Material& source, const Material& result, int threads = 1,
                bool discards_masked_texels = false);

}  // namespace warpfuse::texture
