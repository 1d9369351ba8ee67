// A driver for an H100 that is not there. Memory is the host's. Launches are checked and take 100 us of the
// GPU's time, but compute nothing. Only the host's side of things can be tested with it. SIMULATED_FREE_MIB
// stands for other programs, which leave only so much memory.
#include "runtime/cuda/driver.h"

#include <elf.h>
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <utility>

#include "measure/cuda/probes.h"
#include "runtime/cuda/nvml.h"

using namespace warpfuse::cuda;  // NOLINT(google-build-using-namespace)

namespace {

constexpr Result kInvalid = 1;
constexpr size_t kMemoryBytes = size_t{80} << 30;
constexpr int kSharedBytes = 227 << 10;
constexpr const char* kBusId = "0000:07:00.0";

struct Function {
  bool marks_clocks = false;
  unsigned most_shared_bytes = 48 << 10;
};

struct Module {
  std::string cubin;
  std::map<std::string, Function> functions;
};

double now_ms = 0;
thread_local int contexts = 0;

std::atomic<int64_t>& free_bytes() {
  const char* mib = std::getenv("SIMULATED_FREE_MIB");
  static std::atomic<int64_t> bytes = mib != nullptr ? std::stoll(mib) << 20 : int64_t{kMemoryBytes};
  return bytes;
}

/// Most calls need a current context.
Result valid_if(bool holds = true) { return holds && contexts > 0 ? kSuccess : kInvalid; }

template <class T, class Value>
Result give(T* to, Value value) {
  *to = value;
  return kSuccess;
}

Result give_text(char* to, const char* text) {
  std::copy_n(text, std::strlen(text) + 1, to);
  return kSuccess;
}

void* pointer(Address address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

bool is_mappable(unsigned rank, void* data, const uint64_t* extents, const uint64_t* strides) {
  return reinterpret_cast<uintptr_t>(data) % 16 == 0 &&
         std::all_of(extents, extents + rank,
                     [](uint64_t extent) { return extent > 0 && extent <= 1ULL << 32; }) &&
         std::all_of(strides, strides + rank - 1,
                     [](uint64_t bytes) { return bytes % 16 == 0 && bytes < 1ULL << 40; });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter)
extern "C" {

#define DECLARE(name, symbol, ...) int symbol(__VA_ARGS__);
WARPFUSE_DRIVER_FUNCTIONS(DECLARE)
WARPFUSE_NVML_FUNCTIONS(DECLARE)

int cuInit(unsigned) { return kSuccess; }
int cuDriverGetVersion(int* version) { return give(version, 13000); }
int cuGetErrorString(Result, const char** text) { return give(text, "the simulated driver refuses"); }
int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuDeviceGet(int* device, int ordinal) { return give(device, ordinal); }
int cuDeviceGetName(char* name, int, int) { return give_text(name, "Simulated GPU"); }
int cuDeviceGetPCIBusId(char* id, int, int) { return give_text(id, kBusId); }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return give(bytes, kMemoryBytes); }
int cuDeviceGetAttribute(int* value, DeviceAttribute which, int) {
  const std::map<int, int> attributes = {{kMultiprocessorCount, 132},
                                         {kL2Bytes, 50 << 20},
                                         {kMaxThreadsPerMultiprocessor, 2048},
                                         {kCapabilityMajor, 9},
                                         {kCapabilityMinor, 0},
                                         {kSharedBytesPerMultiprocessor, kSharedBytes + 1024},
                                         {kSharedBytesPerBlock, kSharedBytes}};
  return give(value, attributes.at(which));
}

int cuDevicePrimaryCtxRetain(Handle* context, int) { return give(context, &now_ms); }
int cuDevicePrimaryCtxRelease_v2(int) { return kSuccess; }
int cuCtxPushCurrent_v2(Handle) { return give(&contexts, contexts + 1); }
int cuCtxPopCurrent_v2(Handle*) { return give(&contexts, contexts - 1); }

int cuMemAlloc_v2(Address* address, size_t bytes) {
  if (std::cmp_greater(bytes, free_bytes().load())) return kOutOfMemory;
  *address = address_of(std::calloc(bytes, 1));
  free_bytes() -= static_cast<int64_t>(malloc_usable_size(pointer(*address)));
  return valid_if(*address != 0);
}
int cuMemFree_v2(Address address) {
  free_bytes() += static_cast<int64_t>(malloc_usable_size(pointer(address)));
  std::free(pointer(address));
  return valid_if();
}
int cuMemAllocHost_v2(void** memory, size_t bytes) {
  *memory = std::calloc(bytes, 1);
  return valid_if(*memory != nullptr);
}
int cuMemFreeHost(void* memory) {
  std::free(memory);
  return valid_if();
}
int cuMemGetInfo_v2(size_t* free, size_t* total) {
  *total = kMemoryBytes;
  return give(free, std::max<int64_t>(0, free_bytes()));
}
int cuMemcpyHtoDAsync_v2(Address to, const void* from, size_t bytes, Handle) {
  std::memcpy(pointer(to), from, bytes);
  return valid_if();
}
int cuMemcpyDtoHAsync_v2(void* to, Address from, size_t bytes, Handle) {
  std::memcpy(to, pointer(from), bytes);
  return valid_if();
}
int cuMemsetD8Async(Address to, unsigned char value, size_t bytes, Handle) {
  std::memset(pointer(to), value, bytes);
  return valid_if();
}

int cuStreamCreate(Handle* stream, unsigned) { return give(stream, &now_ms); }
int cuStreamDestroy_v2(Handle) { return valid_if(); }
int cuStreamSynchronize(Handle) { return valid_if(); }

int cuEventCreate(Handle* event, unsigned) { return give(event, new double(-1)); }
int cuEventDestroy_v2(Handle event) {
  delete static_cast<double*>(event);
  return valid_if();
}
int cuEventRecord(Handle event, Handle) {
  *static_cast<double*>(event) = now_ms;
  return valid_if();
}
int cuEventElapsedTime(float* ms, Handle start, Handle stop) {
  const double start_ms = *static_cast<double*>(start);
  *ms = static_cast<float>(*static_cast<double*>(stop) - start_ms);
  return valid_if(start_ms >= 0 && *ms >= 0);
}

int cuStreamBeginCapture_v2(Handle, int) { return kInvalid; }
int cuStreamEndCapture(Handle, Handle*) { return kInvalid; }
int cuGraphInstantiateWithFlags(Handle*, Handle, uint64_t) { return kInvalid; }
int cuGraphLaunch(Handle, Handle) { return kInvalid; }
int cuGraphDestroy(Handle) { return kInvalid; }
int cuGraphExecDestroy(Handle) { return kInvalid; }

int cuModuleLoadData(Handle* module, const void* image) {
  // The names of kernels come before the table of sections.
  *module = new Module{{static_cast<const char*>(image), static_cast<const Elf64_Ehdr*>(image)->e_shoff}};
  return valid_if();
}
int cuModuleUnload(Handle module) {
  delete static_cast<Module*>(module);
  return valid_if();
}
int cuModuleGetFunction(Handle* function, Handle handle, const char* name) {
  auto& [cubin, functions] = *static_cast<Module*>(handle);
  functions[name].marks_clocks = std::string(name) == "mark_clocks";
  *function = &functions[name];
  return valid_if(cubin.find(std::string(".text.") + name + '\0') != std::string::npos);
}
int cuFuncSetAttribute(Handle function, int, int bytes) {
  static_cast<Function*>(function)->most_shared_bytes = bytes;
  return valid_if(bytes <= kSharedBytes);
}
int cuTensorMapEncodeTiled(void*, MappedType, unsigned rank, void* data, const uint64_t* extents,
                           const uint64_t* strides, const unsigned* box, const unsigned*, int, int, int,
                           int) {
  return valid_if(is_mappable(rank, data, extents, strides) && box[0] <= 256 && box[1] <= 256);
}
int cuTensorMapEncodeIm2col(void*, MappedType, unsigned rank, void* data, const uint64_t* extents,
                            const uint64_t* strides, const int* lower, const int* upper, unsigned, unsigned,
                            const unsigned* steps, int, int, int, int) {
  const auto [least, most] = std::minmax({lower[0], lower[1], upper[0], upper[1]});
  return valid_if(is_mappable(rank, data, extents, strides) && least >= -128 && most <= 127 &&
                  steps[1] <= 8 && steps[2] <= 8);
}
int cuLaunchKernelEx(const LaunchConfig* config, Handle handle, void** arguments, void**) {
  const auto& [marks_clocks, most_shared_bytes] = *static_cast<Function*>(handle);
  for (unsigned block = 0; marks_clocks && block < config->grid[0]; ++block) {
    // Blocks land on other SMs each time, and each SM has its own zero.
    const long long us = std::llround(1000 * now_ms);
    const unsigned sm = (block + us) % config->grid[0];
    (*static_cast<warpfuse::measure::ClockMark**>(arguments[0]))[block] = {1980 * us + 12345LL * sm,
                                                                           1000 * us, sm};
  }
  now_ms += 0.1;
  return valid_if(config->grid[0] > 0 && config->block[0] > 0 && config->block[0] <= 1024 &&
                  config->shared_bytes <= most_shared_bytes);
}

int nvmlInit_v2() { return kSuccess; }
int nvmlSystemGetDriverVersion(char* version, unsigned) { return give_text(version, "1.2.3"); }
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void** device) {
  return std::string(id) == kBusId ? give(device, &now_ms) : kInvalid;
}
int nvmlDeviceGetTemperature(void*, int, unsigned* celsius) { return give(celsius, 61); }
int nvmlDeviceGetPowerUsage(void*, unsigned* mw) { return give(mw, 350'000); }
int nvmlDeviceGetEnforcedPowerLimit(void*, unsigned* mw) { return give(mw, 700'000); }
/// By turns at its power cap, and idle.
int nvmlDeviceGetCurrentClocksThrottleReasons(void*, uint64_t* reasons) {
  static int asked = 0;
  return give(reasons, ++asked % 2 == 0 ? 4 : 1);
}
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
