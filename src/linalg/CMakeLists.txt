warpfuse_add_part(
  linalg
  arguments.cpp
  context.cpp
  conv_arguments.cpp
  gemm_arguments.cpp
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
  cuda/coverage.cpp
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

warpfuse_embed_kernels(linalg cuda/kernels/*)

add_subdirectory(ragged)
add_subdirectory(bench)
