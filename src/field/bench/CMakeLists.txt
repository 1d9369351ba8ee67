warpfuse_add_part(field_bench benchmarks.cpp float64_adam.cpp float64_model.cpp workloads.cpp)
target_link_libraries(warpfuse_field_bench PUBLIC warpfuse::field warpfuse::measure)
