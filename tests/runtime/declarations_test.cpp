// Holds our declarations of the driver, NVRTC and NVML, and our occupancy, against the toolkit's headers.
#include <gtest/gtest.h>

#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include "runtime/arch_names.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/nvml.h"
#include "runtime/cuda/nvrtc.h"
#include "runtime/cuda/occupancy.h"
#include "support/signature.h"

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)
#include <cuda.h>
#include <nvrtc.h>
#endif
#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif
#if __has_include(<nvml.h>)
#include <nvml.h>
#endif

namespace warpfuse::cuda {
namespace {

#if defined(CUDA_VERSION) && CUDA_VERSION >= 12000

using testing::signature;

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
      {kCooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE},
      {kProgrammaticOverlap, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION},
      {kFetch256BytesToL2, CU_TENSOR_MAP_L2_PROMOTION_L2_256B},
      {kBits8, CU_TENSOR_MAP_DATA_TYPE_UINT8},
      {kBits16, CU_TENSOR_MAP_DATA_TYPE_UINT16},
      {kBits32, CU_TENSOR_MAP_DATA_TYPE_UINT32},
      {kTf32, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32},
      {kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {kL2Bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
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

TEST(Declarations, NvmlMatches) {
#ifdef NVML_API_VERSION
  const Nvml ours;
  WARPFUSE_NVML_FUNCTIONS(EXPECT_SAME_SIGNATURE)
  EXPECT_EQ(kNvmlGpuSensor, NVML_TEMPERATURE_GPU);
  const uint64_t theirs[] = {
      nvmlClocksThrottleReasonSwPowerCap,        nvmlClocksThrottleReasonHwSlowdown,
      nvmlClocksThrottleReasonSyncBoost,         nvmlClocksThrottleReasonSwThermalSlowdown,
      nvmlClocksThrottleReasonHwThermalSlowdown, nvmlClocksThrottleReasonHwPowerBrakeSlowdown};
  for (size_t i = 0; i < std::size(theirs); ++i) EXPECT_EQ(kThrottleReasons[i].bit, theirs[i]);
#else
  GTEST_SKIP() << "nvml.h is not installed";
#endif
}

TEST(Occupancy, MatchesTheToolkitsCalculator) {
#if __has_include(<cuda_occupancy.h>) && CUDA_VERSION >= 12080
  for (const std::string& name : arch_names()) {
    const Arch arch = arch_named(name);
    cudaOccDeviceProp gpu;
    gpu.computeMajor = arch.sm / 10;
    gpu.computeMinor = arch.sm % 10;
    gpu.maxThreadsPerBlock = 1024;
    gpu.maxThreadsPerMultiprocessor = arch.threads_per_sm;
    gpu.regsPerBlock = gpu.regsPerMultiprocessor = Arch::kRegistersPerSm;
    gpu.warpSize = 32;
    gpu.sharedMemPerBlock = 48 << 10;
    gpu.sharedMemPerMultiprocessor = arch.shared_bytes_per_sm;
    gpu.sharedMemPerBlockOptin = arch.shared_bytes_per_block;
    gpu.reservedSharedMemPerBlock = arch.shared_bytes_per_sm - arch.shared_bytes_per_block;
    gpu.numSms = 1;
    std::mt19937 random(1);
    for (int trial = 0; trial < 5000; ++trial) {
      const auto up_to = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
      const int threads = up_to(up_to(1024));
      const Resources resources{up_to(up_to(255)), up_to(up_to(up_to(arch.shared_bytes_per_block))) - 1};
      cudaOccFuncAttributes kernel;
      kernel.maxThreadsPerBlock = 1024;
      kernel.numRegs = resources.registers;
      kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
      kernel.maxDynamicSharedSizeBytes = arch.shared_bytes_per_block;
      const cudaOccDeviceState state;
      cudaOccResult theirs;
      ASSERT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &gpu, &kernel, &state, threads,
                                                        resources.shared_bytes),
                CUDA_OCC_SUCCESS);
      ASSERT_EQ(occupancy_of(arch, resources, threads).blocks_per_sm, theirs.activeBlocksPerMultiprocessor)
          << name << ": " << threads << " threads, " << resources.registers << " registers, "
          << resources.shared_bytes << " bytes";
    }
  }
#else
  GTEST_SKIP() << "cuda_occupancy.h of CUDA 12.8 or later is not installed";
#endif
}

#else

TEST(Declarations, MatchTheToolkit) { GTEST_SKIP() << "the headers of CUDA 12 or later are not installed"; }

#endif

}  // namespace
}  // namespace warpfuse::cuda
