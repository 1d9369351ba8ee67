// The settings of each input encoding, with the names and defaults of tiny-cuda-nn's JSON configs.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

struct IdentityConfig {
  float scale = 1;
  float offset = 0;

  bool operator==(const IdentityConfig&) const = default;
};

struct OneBlobConfig {
  int n_bins = 16;

  bool operator==(const OneBlobConfig&) const = default;
};

struct FrequencyConfig {
  int n_frequencies = 12;

  bool operator==(const FrequencyConfig&) const = default;
};

struct TriangleWaveConfig {
  int n_frequencies = 12;

  bool operator==(const TriangleWaveConfig&) const = default;
};

struct SphericalHarmonicsConfig {
  int degree = 4;

  bool operator==(const SphericalHarmonicsConfig&) const = default;
};

struct GridConfig {
  GridType type = GridType::kHash;
  Interpolation interpolation = Interpolation::kLinear;
  int n_levels = 16;
  int n_features_per_level = 2;
  int log2_hashmap_size = 19;
  int base_resolution = 16;
  float per_level_scale = 2;

  bool operator==(const GridConfig&) const = default;
};

/// Gives no features. In a composite, it passes over some inputs.
struct EmptyConfig {
  bool operator==(const EmptyConfig&) const = default;
};

struct NestedEncoding;

struct CompositeConfig {
  std::vector<NestedEncoding> nested;
  Reduction reduction = Reduction::kConcatenation;

  bool operator==(const CompositeConfig& other) const;
};

using EncodingConfig =
    std::variant<OneBlobConfig, IdentityConfig, GridConfig, FrequencyConfig, TriangleWaveConfig,
                 SphericalHarmonicsConfig, EmptyConfig, CompositeConfig>;

struct NestedEncoding {
  EncodingConfig encoding;
  /// One part of a composite may leave this out, and takes as many inputs as the others leave.
  std::optional<int> n_dims_to_encode;
  /// By default a part's inputs follow those of the part before.
  std::optional<int> dims_to_encode_begin;

  bool operator==(const NestedEncoding&) const = default;
};

inline bool CompositeConfig::operator==(const CompositeConfig& other) const {
  return nested == other.nested && reduction == other.reduction;
}

/// The encoding of Neural Radiance Caching (Müller et al., 2021), for 8 inputs or more.
inline CompositeConfig nrc_encoding(int n_frequencies = 12, int n_bins = 4) {
  return {{{TriangleWaveConfig{n_frequencies}, 3, {}},
           {OneBlobConfig{n_bins}, 5, {}},
           {IdentityConfig{}, {}, {}}}};
}

}  // namespace warpfuse::field
