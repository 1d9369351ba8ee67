warpfuse_add_tests(
  spike_engine GPU
  SOURCES arithmetic_test.cpp gpu_test.cpp invariance_test.cpp recorded_test.cpp reference.cpp reference_cycle.cpp
          reference_learning.cpp replay_test.cpp samples.cpp
  LINK warpfuse::spike_replay warpfuse_test_shell nlohmann_json::nlohmann_json)
# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(arithmetic_test.cpp gpu_test.cpp invariance_test.cpp replay_test.cpp samples.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)
# Lanes only pass between functions that are always inlined, so no calling convention applies.
set_property(SOURCE gpu_test.cpp APPEND PROPERTY COMPILE_OPTIONS -Wno-psabi)
set_source_files_properties(recorded_test.cpp PROPERTIES COMPILE_OPTIONS -O1)
