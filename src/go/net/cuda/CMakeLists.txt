warpfuse_add_part(go_gpu backend.cpp layout.cpp plan.cpp weights.cpp)
target_link_libraries(warpfuse_go_gpu PUBLIC warpfuse::ragged)
warpfuse_embed_kernels(
  go_gpu
  include/warpfuse/go/records.h
  src/go/net/cuda/kernels/arguments.h
  src/go/net/cuda/kernels/board.cuh
  src/go/net/cuda/kernels/heads.cu
  src/go/net/cuda/kernels/normalize.cu
  src/go/net/cuda/kernels/pool.cu
  src/go/net/cuda/kernels/unpack.cu
  ${WARPFUSE_RAGGED_KERNELS})
