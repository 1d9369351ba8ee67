set(quick_to_run compile_test.cpp config_test.cpp peer_test.cpp resume_test.cpp snapshot_test.cpp step_test.cpp)
warpfuse_add_tests(
  optimizer GPU
  SOURCES ${quick_to_run} float64_optimizer.cpp ../field/arrays.cpp
  LINK warpfuse::field_bench warpfuse::fit nlohmann_json::nlohmann_json)

# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(${quick_to_run} PROPERTIES COMPILE_OPTIONS -O0)

# The program at the top of the page on model files, as it is printed there.
set(page ${PROJECT_SOURCE_DIR}/docs/model-files.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX REPLACE ".*```cpp\n(#include[^`]*)```.*" "\\1" program "${text}")
file(CONFIGURE OUTPUT model_files_example.cpp CONTENT "@program@" @ONLY)
add_executable(model_files_example ${CMAKE_CURRENT_BINARY_DIR}/model_files_example.cpp)
target_link_libraries(model_files_example PRIVATE warpfuse::fit)
add_test(NAME model_files_guide COMMAND model_files_example)
