warpfuse_add_part(spike_tasks outlook.cpp rubicon.cpp rubicon_params.cpp)
target_link_libraries(warpfuse_spike_tasks PUBLIC warpfuse::io warpfuse::runtime)
