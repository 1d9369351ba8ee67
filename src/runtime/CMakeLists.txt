warpfuse_add_part(
  runtime
  buffer.cpp
  cpu.cpp
  device.cpp
  stream.cpp
  system_facts.cpp
  cuda/arch.cpp
  cuda/compiler.cpp
  cuda/driver.cpp
  cuda/gpu.cpp
  cuda/kernel.cpp
  cuda/kernel_cache.cpp)
target_link_libraries(warpfuse_runtime PUBLIC warpfuse::base PRIVATE warpfuse::io hwy::hwy OpenMP::OpenMP_CXX
                                                                     PkgConfig::xxhash)
warpfuse_use_simd(warpfuse_runtime)
