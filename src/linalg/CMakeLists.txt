warpfuse_add_part(linalg cpu/copy_matrix.cpp cpu/tile_product.cpp)
target_link_libraries(warpfuse_linalg PUBLIC warpfuse::runtime)
warpfuse_use_simd(warpfuse_linalg)
