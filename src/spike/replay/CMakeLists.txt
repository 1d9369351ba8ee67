warpfuse_add_part(spike_replay case.cpp replay.cpp)
target_link_libraries(warpfuse_spike_replay PUBLIC warpfuse::spike warpfuse::spike_tasks
                      PRIVATE nlohmann_json::nlohmann_json)
