warpfuse_add_tests(cli GPU SOURCES bench_test.cpp conventions_test.cpp field_arrays_test.cpp field_test.cpp process.cpp
                   LINK warpfuse::io nlohmann_json::nlohmann_json)
target_compile_definitions(cli_tests PRIVATE WARPFUSE_BIN_DIR="$<TARGET_FILE_DIR:warpfuse>")
add_dependencies(cli_tests warpfuse)
