warpfuse_add_part(measure benchmark.cpp cpu_peak.cpp registry.cpp statistics.cpp)
target_link_libraries(warpfuse_measure PUBLIC warpfuse::runtime)
warpfuse_use_simd(warpfuse_measure)
