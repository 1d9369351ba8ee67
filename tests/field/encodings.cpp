#include "encodings.h"

namespace warpfuse::field {
namespace {

using enum GridType;
using enum Interpolation;
using enum Reduction;

// Grids are {type, interpolation, levels, features, log2 entries, base, scale}, and the parts of a composite
// {encoding, inputs, first input}.
std::map<std::string, SizedEncoding> make_examples() {
  const GridConfig plane{kDense, kSmoothstep, 2, 4, 19, 5, 2.2F};
  const GridConfig volume{kHash, kLinear, 6, 2, 12, 4, 1.6F};
  // Its 75 parameters leave the next table unaligned.
  const GridConfig odd{kTiled, kLinear, 3, 1, 19, 5, 1.7F};
  const CompositeConfig waves_and_grid{
      {{FrequencyConfig{1}, 1}, {GridConfig{kHash, kSmoothstep, 3, 2, 6, 3, 2}}}};
  const CompositeConfig product{{{waves_and_grid, 3, 0}, {OneBlobConfig{4}, 2, 2}}, kProduct};
  return {
      {"identity", {300, IdentityConfig{-1.5F, 0.25F}}},
      {"oneblob1", {2, OneBlobConfig{1}}},
      {"oneblob2", {3, OneBlobConfig{2}}},
      {"oneblob256", {2, OneBlobConfig{256}}},
      {"frequency", {3, FrequencyConfig{20}}},
      {"triangle", {2, TriangleWaveConfig{13}}},
      {"harmonics", {3, SphericalHarmonicsConfig{8}}},
      {"nrc", {11, nrc_encoding()}},

      {"dense1d_f8", {1, GridConfig{kDense, kSmoothstep, 4, 8, 19, 3, 2.5F}}},
      {"hash2d_f2", {2, GridConfig{.log2_hashmap_size = 15, .per_level_scale = 1.5F}}},
      {"tiled3d_f1", {3, GridConfig{kTiled, kLinear, 9, 1, 19, 3, 2.4F}}},
      {"hash5d_f4_nearest", {5, GridConfig{kHash, kNearest, 3, 4, 10, 2, 3}}},
      {"hash6d_f1", {6, GridConfig{kHash, kSmoothstep, 2, 1, 10, 3, 2}}},

      {"grid_and_harmonics",
       {7, CompositeConfig{{{volume, 3}, {SphericalHarmonicsConfig{3}, 3}, {IdentityConfig{}}}}}},
      {"unaligned_grids",
       {6,
        CompositeConfig{
            {{odd, 2}, {GridConfig{kHash, kSmoothstep, 2, 8, 7, 6, 3}, 2}, {odd, 1}, {plane, 1}}}}},
      {"shared_and_unused",
       {7, CompositeConfig{{{IdentityConfig{2, -1}, 3, 1},
                            {volume, 3, 1},
                            {EmptyConfig{}, 1, 4},
                            {TriangleWaveConfig{3}, 1, 2},
                            {FrequencyConfig{2}, 1, 5}}}}},
      {"sum_of_kinds",
       {4, CompositeConfig{{{GridConfig{kHash, kLinear, 9, 1, 8, 3, 1.4F}, 2, 2},
                            {SphericalHarmonicsConfig{3}, 3, 0},
                            {TriangleWaveConfig{3}, 3, 1}},
                           kSum}}},
      {"product_of_planes", {3, CompositeConfig{{{plane, 2, 0}, {plane, 2, 1}, {plane, 1, 2}}, kProduct}}},
      {"nested",
       {7, CompositeConfig{{{IdentityConfig{}, 1}, {CompositeConfig{{{product, 4}, {plane, 2}}, kSum}}}}}},
  };
}

}  // namespace

const std::map<std::string, SizedEncoding>& example_encodings() {
  static const auto examples = make_examples();
  return examples;
}

}  // namespace warpfuse::field
