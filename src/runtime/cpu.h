// The host's cores and vector units. SIMD code itself is written with Highway, which picks among the compiled
// instruction sets at run time.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace warpfuse::cpu {

/// Cores that this process may use.
int available_threads();

/// Calls `task(index, worker)` for each index below `count`, on up to `threads` threads that take indices as
/// they come free. Calls that run at the same time have different `worker`s, all below `threads`. If tasks
/// throw, one of their exceptions is rethrown once all have ended.
void parallel_for(int threads, int64_t count, const std::function<void(int64_t index, int worker)>& task);

std::string processor_name();

/// The instruction set that SIMD code runs with here, such as "AVX3" for AVX-512.
std::string simd_target();

/// What compiled this library, such as "GCC 12.2".
std::string compiler_name();

}  // namespace warpfuse::cpu
