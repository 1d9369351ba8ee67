#include <algorithm>
#include <bit>
#include <cmath>

#include "warpfuse/field/picture.h"

namespace warpfuse::field {

Config default_picture_config(int64_t width, int64_t height) {
  io::check_image_size(width, height);
  GridConfig grid{.n_levels = 16, .n_features_per_level = 2, .base_resolution = 16};

  // With one vertex more than there are pixels, the vertices fall on the pixels' centres.
  const double finest_over_base = static_cast<double>(std::max(width, height) + 1) / grid.base_resolution;
  grid.per_level_scale =
      static_cast<float>(std::pow(std::max(finest_over_base, 2.0), 1.0 / (grid.n_levels - 1)));

  constexpr int64_t kPixelsPerEntry = 8;
  const auto entries = static_cast<uint64_t>(width * height / kPixelsPerEntry);
  grid.log2_hashmap_size = std::clamp(static_cast<int>(std::bit_width(entries)), 12, 19);

  return {
      .encoding = grid,
      .network = {.n_neurons = 64, .n_hidden_layers = 2},
      .loss = Loss::kRelativeL2,
      .optimizer = {AdamConfig{.learning_rate = 1e-2F, .beta2 = 0.99F, .epsilon = 1e-15F, .l2_reg = 1e-6F}}};
}

}  // namespace warpfuse::field
