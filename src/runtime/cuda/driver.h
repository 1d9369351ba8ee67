// The part of the CUDA driver that we use, declared here so that the build needs no toolkit and the program
// starts on a machine with no driver. A test holds these declarations against cuda.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace warpfuse::cuda {

using Result = int;
using Handle = void*;  // a context, stream, event, module, function or graph
using Address = uint64_t;

inline constexpr Result kSuccess = 0;
inline constexpr Result kOutOfMemory = 2;
inline constexpr unsigned kNonBlockingStream = 1;
inline constexpr int kCaptureThisThread = 1;
inline constexpr int kMaxDynamicSharedBytes = 8;  // a function's attribute
inline constexpr int kCooperative = 2;            // a launch's attribute
inline constexpr int kProgrammaticOverlap = 6;    // and another
inline constexpr int kFetch256BytesToL2 = 3;      // a tensor map's

/// Of a tensor map's elements. As it loads kTf32, the copy engine rounds fp32 to that.
enum MappedType : int { kBits8 = 0, kBits16 = 1, kBits32 = 2, kTf32 = 11 };

enum DeviceAttribute : int {
  kMultiprocessorCount = 16,
  kL2Bytes = 38,
  kMaxThreadsPerMultiprocessor = 39,
  kCapabilityMajor = 75,
  kCapabilityMinor = 76,
  kSharedBytesPerMultiprocessor = 81,
  kSharedBytesPerBlock = 97,
};

struct LaunchAttribute {
  int id;
  alignas(8) int value[16];
};

struct LaunchConfig {
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  Handle stream;
  LaunchAttribute* attributes;
  unsigned n_attributes;
};

// X(our name, exported symbol, parameters...)
#define WARPFUSE_DRIVER_FUNCTIONS(X)                                                                         \
  X(init, cuInit, unsigned)                                                                                  \
  X(get_version, cuDriverGetVersion, int*)                                                                   \
  X(get_error_string, cuGetErrorString, Result, const char**)                                                \
  X(get_device_count, cuDeviceGetCount, int*)                                                                \
  X(get_device, cuDeviceGet, int*, int)                                                                      \
  X(get_device_name, cuDeviceGetName, char*, int, int)                                                       \
  X(get_device_attribute, cuDeviceGetAttribute, int*, DeviceAttribute, int)                                  \
  X(get_pci_bus_id, cuDeviceGetPCIBusId, char*, int, int)                                                    \
  X(get_device_memory, cuDeviceTotalMem_v2, size_t*, int)                                                    \
  X(retain_context, cuDevicePrimaryCtxRetain, Handle*, int)                                                  \
  X(release_context, cuDevicePrimaryCtxRelease_v2, int)                                                      \
  X(push_context, cuCtxPushCurrent_v2, Handle)                                                               \
  X(pop_context, cuCtxPopCurrent_v2, Handle*)                                                                \
  X(allocate, cuMemAlloc_v2, Address*, size_t)                                                               \
  X(free, cuMemFree_v2, Address)                                                                             \
  X(allocate_pinned, cuMemAllocHost_v2, void**, size_t)                                                      \
  X(free_pinned, cuMemFreeHost, void*)                                                                       \
  X(get_free_memory, cuMemGetInfo_v2, size_t*, size_t*)                                                      \
  X(upload, cuMemcpyHtoDAsync_v2, Address, const void*, size_t, Handle)                                      \
  X(download, cuMemcpyDtoHAsync_v2, void*, Address, size_t, Handle)                                          \
  X(fill, cuMemsetD8Async, Address, unsigned char, size_t, Handle)                                           \
  X(create_stream, cuStreamCreate, Handle*, unsigned)                                                        \
  X(destroy_stream, cuStreamDestroy_v2, Handle)                                                              \
  X(synchronize_stream, cuStreamSynchronize, Handle)                                                         \
  X(create_event, cuEventCreate, Handle*, unsigned)                                                          \
  X(destroy_event, cuEventDestroy_v2, Handle)                                                                \
  X(record_event, cuEventRecord, Handle, Handle)                                                             \
  X(get_elapsed_ms, cuEventElapsedTime, float*, Handle, Handle)                                              \
  X(begin_capture, cuStreamBeginCapture_v2, Handle, int)                                                     \
  X(end_capture, cuStreamEndCapture, Handle, Handle*)                                                        \
  X(instantiate_graph, cuGraphInstantiateWithFlags, Handle*, Handle, uint64_t)                               \
  X(launch_graph, cuGraphLaunch, Handle, Handle)                                                             \
  X(destroy_graph, cuGraphDestroy, Handle)                                                                   \
  X(destroy_executable_graph, cuGraphExecDestroy, Handle)                                                    \
  X(load_module, cuModuleLoadData, Handle*, const void*)                                                     \
  X(unload_module, cuModuleUnload, Handle)                                                                   \
  X(get_function, cuModuleGetFunction, Handle*, Handle, const char*)                                         \
  X(set_function_attribute, cuFuncSetAttribute, Handle, int, int)                                            \
  X(map_boxes, cuTensorMapEncodeTiled, void*, MappedType, uint32_t, void*, const uint64_t*, const uint64_t*, \
    const uint32_t*, const uint32_t*, int, int, int, int)                                                    \
  X(map_windows, cuTensorMapEncodeIm2col, void*, MappedType, uint32_t, void*, const uint64_t*,               \
    const uint64_t*, const int*, const int*, uint32_t, uint32_t, const uint32_t*, int, int, int, int)        \
  X(launch, cuLaunchKernelEx, const LaunchConfig*, Handle, void**, void**)

struct Driver {
#define WARPFUSE_DECLARE(name, symbol, ...) Result (*name)(__VA_ARGS__) = nullptr;  // NOLINT
  WARPFUSE_DRIVER_FUNCTIONS(WARPFUSE_DECLARE)
#undef WARPFUSE_DECLARE

  /// The newest CUDA that it supports, as 1000 * major + 10 * minor.
  int version = 0;
};

/// Loads and starts the driver on first use. Throws DeviceError saying what is missing.
const Driver& driver();

/// Throws DeviceError, or OutOfMemoryError, unless `result` is success. `doing` reads "loading a kernel".
void check(Result result, std::string_view doing);

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

}  // namespace warpfuse::cuda
