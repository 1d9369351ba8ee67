// Holds our declarations of the driver and NVRTC against the toolkit's headers.
#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include "runtime/cuda/driver.h"
#include "runtime/cuda/nvrtc.h"

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)
#include <cuda.h>
#include <nvrtc.h>
#endif

namespace warpfuse::cuda {
namespace {

#if defined(CUDA_VERSION) && CUDA_VERSION >= 12000

// All that the calling convention knows of a type. Handles, being opaque, are all alike.
template <class T>
std::string shape() {
  if constexpr (std::is_pointer_v<T>) {
    return shape<std::remove_cv_t<std::remove_pointer_t<T>>>() + "*";
  } else if constexpr (std::is_floating_point_v<T>) {
    return "f" + std::to_string(sizeof(T));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return "i" + std::to_string(sizeof(T));
  } else {
    return "opaque";
  }
}

template <class Return, class... Parameters>
std::vector<std::string> signature(Return (* /*function*/)(Parameters...)) {
  return {shape<Return>(), shape<Parameters>()...};
}

#define EXPECT_SAME_SIGNATURE(name, symbol, ...) \
  EXPECT_EQ(signature(ours.name), signature(decltype(&(symbol)){})) << #name;
#define EXPANDED_NAME(symbol) #symbol

TEST(Declarations, DriverFunctionsMatch) {
  const Driver ours;
  WARPFUSE_DRIVER_FUNCTIONS(EXPECT_SAME_SIGNATURE)
}

TEST(Declarations, NvrtcFunctionsMatch) {
  const Nvrtc ours;
  WARPFUSE_NVRTC_FUNCTIONS(EXPECT_SAME_SIGNATURE)
}

// cuda.h renames a function whose first version had other parameters, and the driver exports both.
// The second cuEventElapsedTime has the same parameters, and drivers before CUDA 12.8 lack it.
TEST(Declarations, SymbolsAreTheCurrentVersions) {
#define EXPECT_CURRENT(name, symbol, ...)                                                              \
  EXPECT_TRUE(std::string(#symbol) == EXPANDED_NAME(symbol) || std::string(#name) == "get_elapsed_ms") \
      << #symbol;
  WARPFUSE_DRIVER_FUNCTIONS(EXPECT_CURRENT)
}

TEST(Declarations, ConstantsMatch) {
  const std::pair<int, int> constants[] = {
      {kSuccess, CUDA_SUCCESS},
      {kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY},
      {kNonBlockingStream, CU_STREAM_NON_BLOCKING},
      {kCaptureThisThread, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL},
      {kMaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
      {kProgrammaticOverlap, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION},
      {kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {kMaxThreadsPerMultiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
      {kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {kSharedBytesPerMultiprocessor, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
      {kSharedBytesPerBlock, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
      {0, NVRTC_SUCCESS},
  };
  for (const auto& [ours, theirs] : constants) EXPECT_EQ(ours, theirs);
}

TEST(Declarations, StructuresMatch) {
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_EQ(offsetof(LaunchConfig, block), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(LaunchConfig, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(LaunchConfig, n_attributes), offsetof(CUlaunchConfig, numAttrs));
}

#else

TEST(Declarations, MatchTheToolkit) { GTEST_SKIP() << "the headers of CUDA 12 or later are not installed"; }

#endif

}  // namespace
}  // namespace warpfuse::cuda
