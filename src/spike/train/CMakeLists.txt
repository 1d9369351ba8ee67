warpfuse_add_part(spike_train checkpoint.cpp logs.cpp mpi.cpp recording.cpp report.cpp testing.cpp trainer.cpp)
target_link_libraries(warpfuse_spike_train PUBLIC warpfuse::spike_tasks PRIVATE warpfuse::measure)
