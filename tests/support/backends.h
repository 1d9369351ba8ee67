// A test is written once and runs on every code path:
//
//   class BufferTest : public BackendTest {};
//   WARPFUSE_ON_EVERY_BACKEND(BufferTest);
//   TEST_P(BufferTest, Zeroes) { Buffer<float> buffer(device(), 7); ... }
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "warpfuse/runtime/stream.h"

namespace warpfuse::testing {

/// "cpu"; "cuda", the GPU's own path; and "sm_86" and "sm_75", the portable path within those cards' limits.
const std::vector<std::string>& backends();

/// For fixtures with parameters of their own, whose SetUp calls use_backend.
class DeviceTest : public ::testing::Test {
 protected:
  /// Skips the test if the back end cannot run here, unless WARPFUSE_REQUIRE_GPU is set, when it fails.
  void use_backend(const std::string& backend);

  const Device& device() const { return stream().device(); }
  const Stream& stream() const { return stream_.value(); }

 private:
  std::optional<Stream> stream_;
};

class BackendTest : public DeviceTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { use_backend(GetParam()); }
};

#define WARPFUSE_ON_EVERY_BACKEND(Suite)                                                    \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(::warpfuse::testing::backends()), \
                           [](const auto& backend) { return backend.param; })

}  // namespace warpfuse::testing
