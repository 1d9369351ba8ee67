// The flags of `warpfuse texture` as they were typed. Most are ntc-cli's.
#pragma once

#include <limits>

#include "cli/command.h"

namespace warpfuse::cli {

inline constexpr double kNotGiven = std::numeric_limits<double>::lowest();
inline constexpr double kDefaultBitsPerTexel = 4;
// With ntc-cli's default learning rates, we train at our own.
inline constexpr double kUsualGridRate = 0.1;
inline constexpr double kUsualNetworkRate = 0.005;

struct TextureFlags {
  std::vector<std::filesystem::path> bare;
  std::filesystem::path load_manifest;
  bool reads_stdin = false;
  std::filesystem::path load_images;
  std::filesystem::path load_materials;
  std::filesystem::path load_compressed;
  bool loads_mips = false;
  bool keeps_file_names = false;
  std::string dimensions;

  bool compresses = false;
  bool decompresses = false;
  bool generates_mips = false;
  bool describes = false;
  bool lists_gpus = false;
  std::optional<int64_t> timed_decodes;

  std::filesystem::path save_compressed;
  std::filesystem::path save_images;
  std::filesystem::path save_manifest;
  std::filesystem::path save_shader;
  std::filesystem::path report;
  bool saves_mips = false;
  std::string image_format = "auto";
  std::string block_format;

  double bits_per_texel = kNotGiven;
  double max_bits_per_texel = kNotGiven;
  double target_psnr = kNotGiven;
  bool matches_blocks = false;
  std::optional<int64_t> grid_scale;
  std::optional<int64_t> grid_features;
  bool is_fixed_rate = false;
  int64_t features = 0;

  int64_t steps = 0;
  int64_t steps_per_line = 1000;
  int64_t batch_kilotexels = 64;
  double grid_rate = kUsualGridRate;
  double network_rate = kUsualNetworkRate;
  std::optional<int64_t> seed;
  bool discards_masked_texels = false;
  std::optional<int64_t> gpu;

  bool is_stable = false;
  bool asks_for_vulkan = false;
  bool asks_for_direct3d = false;
  bool optimizes_blocks = false;
  bool forbids_dithering = false;
};

}  // namespace warpfuse::cli
