set(sources host_test.cpp task_test.cpp)
# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
warpfuse_add_tests(spike_tasks GPU SOURCES ${sources} LINK warpfuse::spike_tasks)
