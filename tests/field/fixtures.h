#pragma once

#include <gmock/gmock.h>

#include <string>
#include <tuple>
#include <vector>

#include "support/backends.h"
#include "warpfuse/field/config.h"

namespace warpfuse::field {

/// One test for each back end and each name, called BACKEND_NAME.
class NamedTest : public testing::DeviceTest,
                  public ::testing::WithParamInterface<std::tuple<std::string, std::string>> {
 protected:
  void SetUp() override { use_backend(std::get<0>(GetParam())); }
  static const std::string& name() { return std::get<1>(GetParam()); }
};

#define WARPFUSE_FOR_EVERY_NAME(Suite, names)                                                               \
  INSTANTIATE_TEST_SUITE_P(                                                                                 \
      On, Suite,                                                                                            \
      ::testing::Combine(::testing::ValuesIn(::warpfuse::testing::backends()), ::testing::ValuesIn(names)), \
      [](const auto& test) { return std::get<0>(test.param) + "_" + std::get<1>(test.param); })

template <class Table>
std::vector<std::string> names_in(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& entry : table) names.push_back(entry.first);
  return names;
}

/// Matches a callable that throws `Exception` with all of `parts` in its message.
template <class Exception, class... Text>
auto throws(Text... parts) {
  return ::testing::ThrowsMessage<Exception>(::testing::AllOf(::testing::HasSubstr(parts)...));
}

// Each new model costs a GPU seconds of compiling, so tests share these where any would do.

inline const Config kHashConfig{
    .encoding = GridConfig{.log2_hashmap_size = 15, .per_level_scale = 1.5F},
    .network = {64, 2},
    .optimizer = {AdamConfig{.learning_rate = 1e-2F, .beta2 = 0.99F, .epsilon = 1e-15F, .l2_reg = 1e-6F}}};
inline const Config kOneBlobConfig{.encoding = OneBlobConfig{64},
                                   .network = {64, 5},
                                   .optimizer = {AdamConfig{.learning_rate = 1e-2F, .beta2 = 0.99F}}};

/// For two inputs and three outputs.
inline const Config kSmallGridConfig{
    .encoding =
        GridConfig{.n_levels = 4, .log2_hashmap_size = 8, .base_resolution = 4, .per_level_scale = 1.9F},
    .network = {16, 2},
    .loss = Loss::kL2};
inline constexpr int64_t kSmallGridMatrixParams = 768;

}  // namespace warpfuse::field
