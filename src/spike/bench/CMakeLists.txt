warpfuse_add_part(spike_bench benchmarks.cpp checks.cpp timing.cpp)
target_link_libraries(warpfuse_spike_bench PUBLIC warpfuse::measure warpfuse::spike_train)
