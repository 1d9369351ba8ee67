warpfuse_add_part(texture_bench benchmarks.cpp scores.cpp workloads.cpp)
target_link_libraries(warpfuse_texture_bench PUBLIC warpfuse::texture_files warpfuse::measure)
