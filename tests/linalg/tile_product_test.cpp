#include "linalg/cpu/tile_product.h"

#include <algorithm>
#include <random>
#include <vector>

#include "support/simd.h"

namespace warpfuse::linalg {
namespace {

/// Small whole numbers, whose products and sums are exact in any order.
std::vector<float> whole_numbers(int64_t count, std::mt19937& random) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() % 9) - 4;
  return values;
}

float landed(TileEpilogue epilogue, float product, float old) {
  switch (epilogue) {
    case TileEpilogue::kAdd: return old + product;
    case TileEpilogue::kRelu: return std::max(product, 0.0F);
    case TileEpilogue::kGate: return old > 0 ? product : 0;
    case TileEpilogue::kStore: break;
  }
  return product;
}

void expect_exact(int64_t m, int64_t n, int64_t k, TileEpilogue epilogue, std::mt19937& random) {
  const int64_t stride = n + 3;
  const std::vector<float> a_values = whole_numbers(m * k, random);
  const std::vector<float> b_values = whole_numbers(k * stride, random);
  std::vector<float> actual = whole_numbers((m + 2) * stride, random);
  std::vector<float> expected = actual;
  const auto a = random() % 2 == 0 ? row_major(a_values.data(), m, k) : column_major(a_values.data(), m, k);
  const auto b = row_major(b_values.data(), k, stride).slice(1, 0, n);
  const auto inside = [&](std::vector<float>& all) {
    return row_major(&all[stride], m, stride).slice(1, 1, n);
  };
  const std::vector<float> bias = whole_numbers(random() % 2 == 0 ? m : 0, random);

  multiply_tile(a, b, inside(actual), epilogue, bias.empty() ? nullptr : bias.data());
  for (int64_t i = 0; i < m; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      float product = bias.empty() ? 0 : bias[i];
      for (int64_t p = 0; p < k; ++p) product += a(i, p) * b(p, j);
      inside(expected)(i, j) = landed(epilogue, product, inside(expected)(i, j));
    }
  }
  EXPECT_EQ(actual, expected) << m << "x" << n << "x" << k << ", epilogue " << static_cast<int>(epilogue);
}

TEST(TileProductTest, IsExactForEveryBlockShapeAndEpilogue) {
  using enum TileEpilogue;
  std::mt19937 random(1);
  testing::for_each_simd_target([&] {
    for (const TileEpilogue epilogue : {kStore, kAdd, kRelu, kGate}) {
      for (const int64_t m : {0, 1, 5, 15, 24, 47}) {
        for (const int64_t n : {16, 32, 48, 64, 112, 144}) {
          for (const int64_t k : {0, 1, 37}) expect_exact(m, n, k, epilogue, random);
        }
      }
    }
  });
}

}  // namespace
}  // namespace warpfuse::linalg
