// A config's "encoding" to and from JSON.
#include <fmt/format.h>

#include <cmath>

#include "field/config_json.h"

namespace warpfuse::field::config_json {
namespace {

// These follow the order of their enums.
constexpr Name kGridTypes[] = {"Hash", "Dense", "Tiled", "Tile"};
constexpr Name kInterpolations[] = {"Nearest", "Linear", "Smoothstep"};
constexpr Name kReductions[] = {"Concatenation", "Sum", "Product"};

constexpr Name kEncodings[] = {
    "OneBlob",      "Identity",           "Grid",  "HashGrid",  "DenseGrid", "TiledGrid",       "Frequency",
    "TriangleWave", "SphericalHarmonics", "Empty", "Composite", "NRC",       "OneBlobFrequency"};
constexpr Name kHashes[] = {"CoherentPrime"};
// tiny-cuda-nn names these, but is built without them.
constexpr Name kOtherHashes[] = {"Prime", "ReversedPrime", "Rng", "BaseConvert"};

template <class T>
T value_or(ConfigReader& reader, Name key, T value) {
  reader.read(key, value);
  return value;
}

/// The levels are given by their number, or by the features of all of them together.
void read_levels(ConfigReader& reader, GridConfig& grid) {
  reader.read("n_levels", grid.n_levels);
  reader.read("n_features_per_level", grid.n_features_per_level);
  bool given = reader.has("n_levels");
  for (const Name key : {"n_features", "n_grid_features"}) {
    if (!reader.has(key)) continue;
    if (std::exchange(given, true)) reader.refuse(key, "but another key already gives the levels; keep one");
    int n_features = 0;
    reader.read(key, n_features);
    if (grid.n_features_per_level <= 0) continue;  // refused later, under its own name
    if (n_features % grid.n_features_per_level != 0) {
      reader.refuse(
          key, fmt::format("but must be a multiple of n_features_per_level, {}", grid.n_features_per_level));
    }
    grid.n_levels = n_features / grid.n_features_per_level;
  }
}

GridConfig read_grid(ConfigReader& reader, Name otype) {
  GridConfig grid;
  if (otype == "DenseGrid") grid.type = GridType::kDense;
  if (otype == "TiledGrid") grid.type = GridType::kTiled;
  read_enum(reader, "type", grid.type, kGridTypes);
  grid.type = std::min(grid.type, GridType::kTiled);  // which has two names
  read_enum(reader, "interpolation", grid.interpolation, kInterpolations);
  read_levels(reader, grid);
  reader.read("log2_hashmap_size", grid.log2_hashmap_size);
  reader.read("base_resolution", grid.base_resolution);
  if (grid.type == GridType::kDense && grid.n_levels > 1) {
    constexpr float kFinestResolution = 256;
    grid.per_level_scale = std::exp(std::log(kFinestResolution / static_cast<float>(grid.base_resolution)) /
                                    static_cast<float>(grid.n_levels - 1));
  }
  reader.read("per_level_scale", grid.per_level_scale);
  reader.choose("hash", kHashes, 0, kOtherHashes);
  value_or(reader, "stochastic_interpolation", false);  // estimates the gradient that we find exactly
  reader.expect_only("fixed_point_pos", false);
  return grid;
}

CompositeConfig read_composite(ConfigReader& reader) {
  CompositeConfig composite;
  read_enum(reader, "reduction", composite.reduction, kReductions);
  for (ConfigReader& part : reader.sections("nested")) {
    const auto optional = [&](Name key) {
      return part.has(key) ? std::optional(value_or(part, key, 0)) : std::nullopt;
    };
    composite.nested.push_back(
        {read_encoding(part), optional("n_dims_to_encode"), optional("dims_to_encode_begin")});
    part.finish();
  }
  return composite;
}

Json keys_of(const OneBlobConfig& blob) { return {{"otype", "OneBlob"}, {"n_bins", blob.n_bins}}; }

Json keys_of(const IdentityConfig& identity) {
  return {{"otype", "Identity"}, {"scale", identity.scale}, {"offset", identity.offset}};
}

Json keys_of(const GridConfig& grid) {
  return {{"otype", "Grid"},
          {"type", name_of(grid.type, kGridTypes)},
          {"interpolation", name_of(grid.interpolation, kInterpolations)},
          {"n_levels", grid.n_levels},
          {"n_features_per_level", grid.n_features_per_level},
          {"log2_hashmap_size", grid.log2_hashmap_size},
          {"base_resolution", grid.base_resolution},
          {"per_level_scale", grid.per_level_scale}};
}

Json keys_of(const FrequencyConfig& waves) {
  return {{"otype", "Frequency"}, {"n_frequencies", waves.n_frequencies}};
}

Json keys_of(const TriangleWaveConfig& waves) {
  return {{"otype", "TriangleWave"}, {"n_frequencies", waves.n_frequencies}};
}

Json keys_of(const SphericalHarmonicsConfig& harmonics) {
  return {{"otype", "SphericalHarmonics"}, {"degree", harmonics.degree}};
}

Json keys_of(const EmptyConfig& /*empty*/) { return {{"otype", "Empty"}}; }

Json keys_of(const CompositeConfig& composite) {
  Json parts = Json::array();
  for (const NestedEncoding& nested : composite.nested) {
    Json& part = parts.emplace_back(written(nested.encoding));
    if (nested.n_dims_to_encode) part["n_dims_to_encode"] = *nested.n_dims_to_encode;
    if (nested.dims_to_encode_begin) part["dims_to_encode_begin"] = *nested.dims_to_encode_begin;
  }
  return {
      {"otype", "Composite"}, {"reduction", name_of(composite.reduction, kReductions)}, {"nested", parts}};
}

}  // namespace

EncodingConfig read_encoding(ConfigReader& reader) {
  const Name otype = kEncodings[reader.choose("otype", kEncodings, 0)];
  const auto n_frequencies = [&] {
    return value_or(reader, "n_frequencies", FrequencyConfig{}.n_frequencies);
  };
  if (otype == "OneBlob") return OneBlobConfig{value_or(reader, "n_bins", OneBlobConfig{}.n_bins)};
  if (otype == "Identity")
    return IdentityConfig{value_or(reader, "scale", 1.0F), value_or(reader, "offset", 0.0F)};
  if (otype == "Frequency") return FrequencyConfig{n_frequencies()};
  if (otype == "TriangleWave") return TriangleWaveConfig{n_frequencies()};
  if (otype == "SphericalHarmonics") {
    return SphericalHarmonicsConfig{value_or(reader, "degree", SphericalHarmonicsConfig{}.degree)};
  }
  if (otype == "Empty") return EmptyConfig{};
  if (otype == "Composite") return read_composite(reader);
  if (otype.ends_with("Grid")) return read_grid(reader, otype);
  return nrc_encoding(n_frequencies(), value_or(reader, "n_bins", 4));
}

Json written(const EncodingConfig& config) {
  return std::visit([](const auto& kind) { return keys_of(kind); }, config);
}

}  // namespace warpfuse::field::config_json
