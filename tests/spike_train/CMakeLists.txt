set(sources command_test.cpp trainer_test.cpp)
warpfuse_add_tests(spike_train GPU SOURCES ${sources} LINK warpfuse::spike_bench warpfuse_test_shell)
# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
warpfuse_add_guide_test(spike_guide spike.md warpfuse::spike_train)
