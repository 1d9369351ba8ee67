warpfuse_add_part(
  linalg
  arguments.cpp
  context.cpp
  names.cpp
  number_types.cpp
  plan.cpp
  problem.cpp
  cpu/blocking.cpp
  cpu/copy_matrix.cpp
  cpu/cpu_plan.cpp
  cpu/factor.cpp
  cpu/finish.cpp
  cpu/runs.cpp
  cpu/tile_product.cpp)
target_link_libraries(warpfuse_linalg PUBLIC warpfuse::runtime PRIVATE warpfuse::measure)
warpfuse_use_simd(warpfuse_linalg)
