// Encodings on their own, against float64.
#include "warpfuse/field/encoding.h"

#include <map>

#include "arrays.h"
#include "field/bench/float64_model.h"
#include "fixtures.h"

namespace warpfuse::field {
namespace {

using enum GridType;
using enum Interpolation;

/// Features are short sums in fp32.
constexpr double kTolerance = 32 * 0x1p-24;

const std::map<std::string, std::pair<int, EncodingConfig>>& encodings() {
  static const std::map<std::string, std::pair<int, EncodingConfig>> table = {
      {"identity", {300, IdentityConfig{-1.5F, 0.25F}}},
      {"oneblob1", {2, OneBlobConfig{1}}},
      {"oneblob2", {3, OneBlobConfig{2}}},
      {"oneblob256", {2, OneBlobConfig{256}}},
      {"dense1d_f8", {1, GridConfig{kDense, kSmoothstep, 4, 8, 19, 3, 2.5F}}},
      {"hash2d_f2", {2, kHashConfig.encoding}},
      {"tiled3d_f1", {3, GridConfig{kTiled, kLinear, 9, 1, 19, 3, 2.4F}}},
      {"hash5d_f4_nearest", {5, GridConfig{kHash, kNearest, 3, 4, 10, 2, 3}}},
  };
  return table;
}

class EncodingTest : public NamedTest {
 protected:
  const int n_in_ = encodings().at(name()).first;
  const EncodingConfig config_ = encodings().at(name()).second;
  const Float64Encoding reference_{config_, n_in_};
  const int n_out_ = reference_.n_features();
  std::mt19937 random_{1};
  const Floats params_ = uniform(random_, reference_.n_params(), -1, 1);
};
WARPFUSE_FOR_EVERY_NAME(EncodingTest, names_in(encodings()));

TEST_P(EncodingTest, MatchesFloat64) {
  Encoding encoding(device(), config_, n_in_);
  ASSERT_EQ(encoding.n_outputs(), n_out_);
  ASSERT_EQ(encoding.n_params(), reference_.n_params());
  const GuardedMatrix params(stream(), params_);

  using enum Strides;
  for (const auto& [rows, strides] : {std::pair{0, kPacked},
                                      {63, kPacked},
                                      {64, kColumnMajor},
                                      {65, kReversed},
                                      {1001, kPaddedAndUnaligned}}) {
    SCOPED_TRACE("batch of " + std::to_string(rows));
    const Floats x = uniform(random_, int64_t{rows} * n_in_, -1.25F, 2.25F);
    const Floats d_y = uniform(random_, int64_t{rows} * n_out_, -1, 1);
    const Floats earlier = uniform(random_, reference_.n_params(), -0.125F, 0.125F);
    Doubles y;
    Doubles d_x;
    Doubles d_table(earlier.begin(), earlier.end());
    for (int64_t i = 0; i < rows; ++i) {
      const auto point = part(x, i * n_in_, n_in_);
      const auto d_features = part(d_y, i * n_out_, n_out_);
      std::ranges::copy(reference_.forward(params_, point), std::back_inserter(y));
      std::ranges::copy(reference_.backward(params_, point, {d_features.begin(), d_features.end()}, d_table),
                        std::back_inserter(d_x));
    }

    const GuardedMatrix input(stream(), x, n_in_, strides);
    const GuardedMatrix output(stream(), rows, n_out_, strides);
    const GuardedMatrix d_output(stream(), d_y, n_out_, strides);
    const GuardedMatrix d_input(stream(), rows, n_in_, strides);
    encoding.forward(stream(), params.span(), input.view(), output.view());
    EXPECT_LE(relative_error(output.download(), y), kTolerance);
    for (const auto wanted : {MatrixView<float>{}, d_input.view()}) {
      const GuardedMatrix d_params(stream(), earlier);
      encoding.backward(stream(), params.span(), input.view(), d_output.view(), d_params.span(), wanted);
      EXPECT_LE(relative_error(d_params.download(), d_table), kTolerance);
    }
    EXPECT_LE(relative_error(d_input.download(), d_x), kTolerance);
  }
}

TEST_P(EncodingTest, StaysInBoundsForAnyInput) {
  Floats x;
  for (const float value : {NAN, INFINITY, -INFINITY, 3e38F, -3e38F, 5e9F, -5e9F, 1e-42F})
    x.insert(x.end(), n_in_, value);
  Encoding encoding(device(), config_, n_in_);
  const GuardedMatrix params(stream(), params_);
  const GuardedMatrix input(stream(), x, n_in_);
  const GuardedMatrix output(stream(), 8, n_out_);
  const GuardedMatrix d_input(stream(), 8, n_in_);
  const GuardedMatrix d_params(stream(), Floats(params_.size()));
  encoding.forward(stream(), params.span(), input.view(), output.view());
  encoding.backward(stream(), params.span(), input.view(), output.view(), d_params.span(), d_input.view());
  d_input.download();
  d_params.download();
  EXPECT_LE(relative_error(part(output.download(), int64_t{7} * n_out_, n_out_),
                           reference_.forward(params_, Floats(n_in_))),
            kTolerance);
}

class EncodingCallTest : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(EncodingCallTest);

TEST_P(EncodingCallTest, ALargeBatchEqualsItsParts) {
  constexpr int64_t kRows = 140001;
  constexpr int64_t kPartRows = 20000;
  std::mt19937 random(1);
  Encoding encoding(device(), kHashConfig.encoding, 2);
  const GuardedMatrix params(stream(), uniform(random, encoding.n_params(), -1, 1));
  const GuardedMatrix input(stream(), uniform(random, kRows * 2, 0, 1), 2);
  const auto run = [&](int64_t part_rows) {
    const GuardedMatrix output(stream(), kRows, encoding.n_outputs());
    const GuardedMatrix d_input(stream(), kRows, 2);
    const GuardedMatrix d_params(stream(), Floats(encoding.n_params()));
    for (int64_t first = 0; first < kRows; first += part_rows) {
      const auto rows = [&](const GuardedMatrix& all) {
        return all.view().slice(0, first, std::min(part_rows, kRows - first));
      };
      encoding.forward(stream(), params.span(), rows(input), rows(output));
      encoding.backward(stream(), params.span(), rows(input), rows(output), d_params.span(), rows(d_input));
    }
    return std::array{output.download(), d_input.download(), d_params.download()};
  };
  const auto whole = run(kRows);
  const auto parts = run(kPartRows);
  for (int i = 0; i < 3; ++i) EXPECT_LE(relative_error(whole[i], parts[i]), kTolerance) << i;
}

TEST_P(EncodingCallTest, RefusesWrongSizes) {
  Encoding encoding(device(), OneBlobConfig{2}, 3);
  const GuardedMatrix input(stream(), 5, 3);
  const GuardedMatrix output(stream(), 5, 6);
  EXPECT_THAT([&] { encoding.forward(stream(), {}, input.view(), input.view()); },
              throws<ShapeError>("output is 5x3", "5x6"));
  EXPECT_THAT([&] { encoding.forward(stream(), input.span(), input.view(), output.view()); },
              throws<ShapeError>("params has 15", "0 parameters"));
  EXPECT_THAT([&] { encoding.backward(stream(), {}, input.view(), output.view(), {}, output.view()); },
              throws<ShapeError>("d_input is 5x6", "5x3"));
}

}  // namespace
}  // namespace warpfuse::field
