warpfuse_add_part(spike_gpu backend.cpp programs.cpp teams.cpp)
target_link_libraries(warpfuse_spike_gpu PUBLIC warpfuse::runtime)
target_compile_options(warpfuse_spike_gpu PRIVATE -Wno-psabi)

file(GLOB equations RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/spike/equations/*.h)
warpfuse_embed_kernels(
  spike_gpu
  include/warpfuse/base/portable.h
  include/warpfuse/spike/modulators.h
  include/warpfuse/spike/params.h
  src/linalg/cuda/ptx.cuh
  src/spike/engine/cuda/kernels/arguments.h
  src/spike/engine/cuda/kernels/cycles.cu
  src/spike/engine/cuda/kernels/local_pools.cuh
  src/spike/engine/cuda/kernels/sendings.cuh
  src/spike/engine/cuda/kernels/steps.cu
  src/spike/engine/cuda/kernels/team.cuh
  ${equations})
