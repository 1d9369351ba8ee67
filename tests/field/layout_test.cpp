// Where a config puts features and parameters, and the limits that depend on the numbers of inputs and
// outputs.
#include "field/layout.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <bit>

#include "any_subject.h"
#include "field/bench/float64_model.h"
#include "field/initial_params.h"
#include "fixtures.h"

namespace warpfuse::field {
namespace {

TEST(LayoutTest, RefusesImpossibleSizes) {
  const auto layout = [](const Config& config, int n_inputs = 3, int n_outputs = 3) {
    return [=] { return ModelLayout(config, n_inputs, n_outputs); };
  };
  EXPECT_THAT(layout({}, 0), throws<ConfigError>("inputs is 0"));
  EXPECT_THAT(layout({}, INT32_MAX), throws<ConfigError>("inputs is 2147483647"));
  EXPECT_THAT(layout({GridConfig{}}, 8), throws<ConfigError>("grid is 8", "1 to 7"));
  EXPECT_THAT(layout({GridConfig{.type = GridType::kDense}}),
              throws<ConfigError>("parameters", "2147483647"));
  EXPECT_THAT(layout({GridConfig{.log2_hashmap_size = 30}}), throws<ConfigError>("lower log2_hashmap_size"));
  EXPECT_THAT(layout({GridConfig{.n_levels = 40}}), throws<ConfigError>("level 27", "per_level_scale"));
  EXPECT_THAT(layout({}, 4097), throws<ConfigError>("65552 features", "65536"));
  EXPECT_THAT(layout({}, 3, 65537), throws<ConfigError>("outputs is 65537", "65536"));
  EXPECT_THAT(layout({.network = {65536, 2}}), throws<ConfigError>("2147483647", "lower n_neurons"));
  EXPECT_THAT(layout({.loss = Loss::kRelativeL2Luminance}, 3, 2),
              throws<ConfigError>("Luminance", "outputs is 2"));
  EXPECT_THAT(layout({SphericalHarmonicsConfig{}}, 2), throws<ConfigError>("3 inputs", "given 2"));
  EXPECT_THAT(layout({EmptyConfig{}}), throws<ConfigError>("no features"));
  EXPECT_EQ(layout({OneBlobConfig{64}, {128, 1024}}, 4, 128)().n_params(), 128 * 256 + 1024 * 128 * 128);
}

TEST(LayoutTest, RefusesCompositesThatDoNotFitTheirInputs) {
  const auto layout = [](const CompositeConfig& composite, int n_inputs) {
    return [=] { return EncodingLayout(composite, n_inputs); };
  };
  const IdentityConfig part;
  EXPECT_THAT(layout({{{part, 2}, {part, 2}}}, 3),
              throws<ConfigError>("nested[1] needs 4 inputs", "given 3"));
  EXPECT_THAT(layout({{{part, 2, 2}}}, 3), throws<ConfigError>("nested[0] needs 4 inputs", "given 3"));
  EXPECT_THAT(layout(nrc_encoding(), 7), throws<ConfigError>("needs 8 inputs", "given 7"));
  EXPECT_THAT(layout({{{part}, {part}}}, 4), throws<ConfigError>("2 of the nested", "n_dims_to_encode"));
  EXPECT_THAT(layout({{{part, 1, 0}, {part}}}, 4), throws<ConfigError>("dims_to_encode_begin"));
  EXPECT_THAT(layout({{{part, 1}, {part, 2}}, Reduction::kSum}, 3),
              throws<ConfigError>("2 features", "first part 1"));
  EXPECT_THAT(layout({std::vector<NestedEncoding>(257, {part, 1})}, 257), throws<ConfigError>("257", "256"));
  EXPECT_THAT(layout({{{part, 40000, 0}, {part, 40000, 0}}, Reduction::kSum}, 40000),
              throws<ConfigError>("before sums", "65536"));
  const GridConfig half_the_limit{.n_levels = 1, .log2_hashmap_size = 29, .base_resolution = 1 << 12};
  EXPECT_THAT(layout({{{half_the_limit, 3, 0}, {half_the_limit, 3, 0}}}, 3),
              throws<ConfigError>("2147483648 parameters"));
  EXPECT_EQ(layout(nrc_encoding(), 8)().n_features, 56);
}

TEST(LayoutTest, SinesStartAsInSirenAndBiasesAtZero) {
  const ModelLayout layout({IdentityConfig{}, {64, 2, Activation::kSine, Activation::kNone, true}}, 3, 1);
  const std::vector<float> params = initial_params(layout, 1);
  const double bounds[] = {30.0 / 16, std::sqrt(6.0 / 64), std::sqrt(6.0 / 64), 0, 0, 0};
  ASSERT_EQ(layout.named_params().size(), std::size(bounds));
  for (const double* bound = bounds; const NamedParams& named : layout.named_params()) {
    const auto [low, high] =
        std::ranges::minmax(std::span(params).subspan(named.first, named.rows * named.cols));
    EXPECT_NEAR(low, -*bound, 0.02 * *bound) << named.name;
    EXPECT_NEAR(high, *bound, 0.02 * *bound) << named.name;
    ++bound;
  }
}

RC_GTEST_PROP(LayoutTest, SizesAreTheReferencesAndEachColumnHasOneWriter, (uint32_t seed)) {
  std::mt19937 random(seed);
  const Subject subject = any_subject(random);
  const ModelLayout layout(subject.config, subject.n_inputs, subject.n_outputs);
  const Float64Model reference(subject.config, subject.n_inputs, subject.n_outputs);
  RC_ASSERT(layout.n_network_params == reference.n_network_params());
  RC_ASSERT(layout.n_params() == reference.n_params());

  std::vector<int> writers(layout.encoding.n_work_cols);
  const auto write = [&](int first, int count) {
    for (int col = first; col < first + count; ++col) ++writers.at(col);
  };
  for (const EncodingPart& part : layout.encoding.parts) {
    write(part.first_col, part.n_features);
    if (part.grid() != nullptr) RC_ASSERT((part.first_col % part.grid()->n_features_per_level) == 0);
  }
  for (const Padding& padding : layout.encoding.paddings) write(padding.first_col, padding.n_cols);
  for (const ReductionStep& step : layout.encoding.reductions) write(step.first_col, step.n_cols);
  RC_ASSERT(std::ranges::max(writers) == 1);
  RC_ASSERT(std::count(writers.begin(), writers.begin() + layout.encoding.n_cols, 0) == 0);
}

RC_GTEST_PROP(LayoutTest, AnyPointReadsEntriesOfItsLevel, (uint32_t x_bits, uint32_t y_bits, uint32_t key)) {
  std::mt19937 random(key);
  const auto fraction = [&] { return static_cast<float>(between(random, 1, 999999)) / 1e6F; };
  const GridConfig grid{.type = between(random, GridType::kHash, GridType::kTiled),
                        .n_levels = between(random, 1, 6),
                        .log2_hashmap_size = between(random, 3, 24),
                        .base_resolution = between(random, 1, 12),
                        .per_level_scale = 0.5F + 1.5F * fraction()};
  const float point[] = {std::bit_cast<float>(x_bits), std::bit_cast<float>(~y_bits), fraction()};
  const EncodingLayout layout(grid, 3);
  for (const GridLevel& level : layout.parts[0].levels) {
    const GridCell<3, Interpolation::kLinear> cell(level, point);
    for (int corner = 0; corner < 8; ++corner) RC_ASSERT(cell.entry(corner) < level.n_entries);
    RC_ASSERT(level.wrap(~key) == ~key % level.n_entries);
  }
}

}  // namespace
}  // namespace warpfuse::field
