add_library(warpfuse_test_shell STATIC process.cpp)
target_link_libraries(warpfuse_test_shell PUBLIC warpfuse_test_support warpfuse::io)
target_compile_definitions(warpfuse_test_shell PRIVATE WARPFUSE_BIN_DIR="$<TARGET_FILE_DIR:warpfuse>")
warpfuse_enable_warnings(warpfuse_test_shell)
add_dependencies(warpfuse_test_shell warpfuse)

set(sources bench_test.cpp completion_test.cpp conventions_test.cpp field_arrays_test.cpp field_test.cpp go_test.cpp
            profile_test.cpp texture_test.cpp)
warpfuse_add_tests(cli GPU SOURCES ${sources} LINK warpfuse_test_shell nlohmann_json::nlohmann_json)
# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
