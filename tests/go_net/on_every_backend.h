#pragma once

#include <algorithm>
#include <tuple>

#include "support/backends.h"

namespace warpfuse::go {

/// For a test of each of several networks on every back end.
class NetTest : public testing::DeviceTest,
                public ::testing::WithParamInterface<std::tuple<std::string, std::string>> {
 public:
  static std::string case_name(const ::testing::TestParamInfo<ParamType>& info) {
    std::string name = std::get<0>(info.param) + "_" + std::get<1>(info.param);
    std::ranges::replace(name, '-', '_');
    return name;
  }

 protected:
  void SetUp() override { use_backend(std::get<0>(GetParam())); }
  static const std::string& net_name() { return std::get<1>(GetParam()); }
};

#define WARPFUSE_ON_EVERY_BACKEND_AND_NET(Suite, names)                                                     \
  INSTANTIATE_TEST_SUITE_P(                                                                                 \
      On, Suite,                                                                                            \
      ::testing::Combine(::testing::ValuesIn(::warpfuse::testing::backends()), ::testing::ValuesIn(names)), \
      NetTest::case_name)

}  // namespace warpfuse::go
