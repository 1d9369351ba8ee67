set(sources aggregate_test.cpp core_waits_test.cpp harness_test.cpp run_test.cpp sampling_test.cpp statistics_test.cpp
            tuner_test.cpp)
warpfuse_add_tests(measure GPU SOURCES ${sources} LINK warpfuse::measure warpfuse::io)
# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)

warpfuse_add_guide_test(measuring_guide measuring.md warpfuse::measure)
