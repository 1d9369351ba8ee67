set(quick_to_run compile_test.cpp config_test.cpp peer_test.cpp resume_test.cpp snapshot_test.cpp step_test.cpp)
warpfuse_add_tests(
  optimizer GPU
  SOURCES ${quick_to_run} ../field/arrays.cpp
  LINK warpfuse::field_bench warpfuse::fit nlohmann_json::nlohmann_json)

# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(${quick_to_run} PROPERTIES COMPILE_OPTIONS -O0)

warpfuse_add_guide_test(model_files_guide model-files.md warpfuse::fit)
