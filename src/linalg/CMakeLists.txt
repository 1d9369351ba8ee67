warpfuse_add_part(
  linalg
  arguments.cpp
  context.cpp
  names.cpp
  number_types.cpp
  overlap.cpp
  plan.cpp
  problem.cpp
  cpu/attention.cpp
  cpu/blocking.cpp
  cpu/copy_matrix.cpp
  cpu/cpu_plan.cpp
  cpu/dot_products.cpp
  cpu/factor.cpp
  cpu/finish.cpp
  cpu/packed_matrices.cpp
  cpu/runs.cpp
  cpu/tile_product.cpp
  cpu/winograd.cpp
  cpu/winograd_tiles.cpp
  cuda/choice.cpp
  cuda/forecast.cpp
  cuda/programs.cpp
  cuda/route.cpp
  cuda/tile_maps.cpp
  cuda/tiled_plan.cpp
  cuda/tilings.cpp)
target_link_libraries(warpfuse_linalg PUBLIC warpfuse::runtime PRIVATE warpfuse::measure)
warpfuse_use_simd(warpfuse_linalg)
# On Arm, GCC would otherwise move all of a step's loads to its start, and spill sums to make room for them.
set_source_files_properties(cpu/tile_product.cpp PROPERTIES COMPILE_OPTIONS
                            $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)

# Other parts embed these too, to compile them with epilogues of their own.
set(WARPFUSE_PRODUCT_KERNELS
  include/warpfuse/base/portable.h
  include/warpfuse/linalg/kinds.h
  src/linalg/cuda/core_order.h
  src/linalg/cuda/fragment.cuh
  src/linalg/cuda/half.cuh
  src/linalg/cuda/kernels/add_splits.cu
  src/linalg/cuda/kernels/arguments.h
  src/linalg/cuda/kernels/finisher.cuh
  src/linalg/cuda/kernels/hopper_product.cu
  src/linalg/cuda/kernels/numbers.cuh
  src/linalg/cuda/kernels/operand_tile.cuh
  src/linalg/cuda/kernels/pack_operand.cu
  src/linalg/cuda/kernels/portable_product.cu
  src/linalg/cuda/kernels/schedule.cuh
  src/linalg/cuda/kernels/shape.h
  src/linalg/cuda/kernels/strip_store.cuh
  src/linalg/cuda/kernels/swizzle.cuh
  src/linalg/cuda/kernels/tma.cuh
  src/linalg/cuda/kernels/warp_product.cuh
  src/linalg/cuda/mma.cuh
  src/linalg/cuda/ptx.cuh
  src/linalg/cuda/wgmma.cuh
  src/linalg/epilogue.h
  src/linalg/narrow_float.h
  src/linalg/operands.h
  src/runtime/cuda/tensor_map.h
  CACHE INTERNAL "")
warpfuse_embed_kernels(linalg ${WARPFUSE_PRODUCT_KERNELS})
