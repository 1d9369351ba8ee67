// Random sizes, types, strides and epilogues against float64. WARPFUSE_TEST_CASES sets how many each test
// tries.
#include <algorithm>

#include "any_case.h"
#include "base/os.h"
#include "support/backends.h"

namespace warpfuse::linalg {
namespace {

/// So that processes can share the work.
constexpr int kShares = 6;

class PropertyTest : public testing::DeviceTest,
                     public ::testing::WithParamInterface<std::tuple<std::string, int>> {
 protected:
  void SetUp() override { use_backend(std::get<0>(GetParam())); }

  /// Each back end and each share has its own seeds. A GPU compiles for a second for each.
  template <class Case>
  void check(Case (*any_case)(const Device&, uint32_t)) const {
    const auto& [name, share] = GetParam();
    const auto& backends = testing::backends();
    const auto backend = std::ranges::find(backends, name) - backends.begin();
    const int count =
        std::stoi(os::environment("WARPFUSE_TEST_CASES").value_or(device().is_gpu() ? "5" : "20"));
    for (int i = 0; i < count; ++i) {
      const uint32_t seed = (i * backends.size() + backend) * kShares + share;
      ASSERT_TRUE(Trial(stream(), any_case(device(), seed)).check()) << "seed " << seed;
    }
  }
};
INSTANTIATE_TEST_SUITE_P(On, PropertyTest,
                         ::testing::Combine(::testing::ValuesIn(testing::backends()),
                                            ::testing::Range(0, kShares)),
                         [](const auto& test) {
                           return std::get<0>(test.param) + "_" + std::to_string(std::get<1>(test.param));
                         });

TEST_P(PropertyTest, GemmsMatchFloat64) { check(any_gemm); }
TEST_P(PropertyTest, ConvolutionsMatchFloat64) { check(any_conv); }

}  // namespace
}  // namespace warpfuse::linalg
