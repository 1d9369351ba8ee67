warpfuse_add_part(go_config config.cpp config_file.cpp engine_keys.cpp reporting.cpp search_keys.cpp unused_keys.cpp)
target_link_libraries(warpfuse_go_config PUBLIC warpfuse::go PRIVATE warpfuse::io)
# Settings are read once, so optimising would only lengthen the build.
target_compile_options(warpfuse_go_config PRIVATE -O0)
