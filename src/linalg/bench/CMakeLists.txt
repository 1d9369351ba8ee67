warpfuse_add_part(linalg_bench float64_product.cpp)
target_link_libraries(warpfuse_linalg_bench PUBLIC warpfuse::linalg warpfuse::measure)
