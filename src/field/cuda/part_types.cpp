#include "field/cuda/part_types.h"

#include <fmt/core.h>

#include <bit>

#include "field/cuda/programs.h"
#include "field/limits.h"

namespace warpfuse::field {
namespace {

std::string grid_type(const EncodingLayout& layout, const EncodingPart& part, const std::string& place,
                      const EncodingFormat& format) {
  const GridConfig& grid = *part.grid();
  size_t first_level = 0;
  for (const EncodingPart* before = layout.parts.data(); before != &part; ++before) {
    first_level += before->levels.size();
  }
  const bool is_master = format.precision == Precision::kFp32;
  const int64_t offset = part.first_param + (is_master ? format.params_before : 0);
  return fmt::format("GridPart<{}, GridShape{{{}, {}, {}, {}, {}}}, {}, {}>", place, grid.n_levels,
                     grid.n_features_per_level, first_level, part.first_param,
                     offset % grid.n_features_per_level == 0, enum_value("Interpolation", grid.interpolation),
                     is_master ? "float" : "uint16_t");
}

}  // namespace

std::string part_type(const EncodingLayout& layout, const EncodingPart& part, const EncodingFormat& format) {
  const std::string place =
      fmt::format("Place{{{}, {}, {}}}", part.first_input, part.n_inputs, part.first_col);
  const int per_input = part.n_features / part.n_inputs;
  const auto separable = [&](std::string_view formula) {
    return fmt::format("SeparablePart<{}, {}, {}>", place, per_input, formula);
  };
  if (part.grid() != nullptr) return grid_type(layout, part, place, format);
  if (std::holds_alternative<OneBlobConfig>(part.config))
    return fmt::format("OneBlobPart<{}, {}>", place, per_input);
  if (std::holds_alternative<FrequencyConfig>(part.config)) return separable("FrequencyFormula");
  if (std::holds_alternative<TriangleWaveConfig>(part.config)) return separable("TriangleWaveFormula");
  if (const auto* harmonics = std::get_if<SphericalHarmonicsConfig>(&part.config)) {
    return fmt::format("HarmonicsPart<{}, {}>", place, harmonics->degree);
  }
  const auto [scale, offset] = std::get<IdentityConfig>(part.config);
  return separable(fmt::format("IdentityFormula<{:#x}, {:#x}>", std::bit_cast<uint32_t>(scale),
                               std::bit_cast<uint32_t>(offset)));
}

std::string padding_type(const Padding& padding) {
  return fmt::format("ConstantColumns<{}, {}, {}>", padding.first_col, padding.n_cols,
                     static_cast<int>(padding.value));
}

int tile_cols(const EncodingLayout& layout) { return round_up(layout.n_work_cols, kWidthMultiple); }

std::string encoding_preamble(const EncodingLayout& layout, const EncodingFormat& format,
                              std::string_view definitions) {
  const std::string features = format.features == FeatureType::kTiles
                                   ? fmt::format("StoredFeatures<{}>", tile_cols(layout))
                                   : fmt::format("PlainFeatures<{}>", plain_type(format.features));
  return make_preamble("cuda/kernels/encodings.cuh",
                       fmt::format("using Features = {};\n{}", features, definitions), format.precision,
                       format.halves);
}

}  // namespace warpfuse::field
