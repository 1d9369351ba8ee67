#include "linalg/overlap.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace warpfuse::linalg {
namespace {

constexpr int kBytes = 2048;

TEST(OverlapTest, AgreesWithMarkingEveryByte) {
  alignas(4) const std::array<char, kBytes> memory = {};
  std::mt19937 random(1);
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  const auto any_array = [&] {
    const Type type = std::array{Type::kS8, Type::kF16, Type::kF32}[between(0, 2)];
    const int first = kBytes / 2 + bytes_of(type) * between(-9, 9);
    const ConstArray array{&memory[first],
                           type,
                           3,
                           {between(0, 3), between(1, 4), between(1, 4)},
                           {between(-40, 40), between(-12, 12), between(-3, 3)}};
    std::bitset<kBytes> marks;
    for (int64_t i = 0; i < array.shape[0] * array.shape[1] * array.shape[2]; ++i) {
      const int64_t element = i / array.shape[2] / array.shape[1] * array.stride[0] +
                              i / array.shape[2] % array.shape[1] * array.stride[1] +
                              i % array.shape[2] * array.stride[2];
      for (int byte = 0; byte < bytes_of(type); ++byte) marks.set(first + element * bytes_of(type) + byte);
    }
    return std::pair(array, marks);
  };
  for (int trial = 0; trial < 5000; ++trial) {
    const auto [a, a_marks] = any_array();
    const auto [b, b_marks] = any_array();
    ASSERT_EQ(share_memory(a, b), (a_marks & b_marks).any()) << trial;
  }
}

TEST(OverlapTest, TellsTheColumnsOfAHugeMatrixApart) {
  const std::array<float, 8> first_row = {};
  const auto columns = [&](int first, int count) {
    return ConstArray{&first_row.at(first), Type::kF32, 2, {int64_t{1} << 40, count}, {8, 1}};
  };
  EXPECT_FALSE(share_memory(columns(0, 3), columns(3, 5)));
  EXPECT_TRUE(share_memory(columns(0, 4), columns(3, 5)));
}

}  // namespace
}  // namespace warpfuse::linalg
