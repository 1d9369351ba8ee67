set(sources search_test.cpp strength_test.cpp)
# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
warpfuse_add_tests(go_search GPU SOURCES ${sources} LINK warpfuse::go_search warpfuse::go_bench
                   nlohmann_json::nlohmann_json ZLIB::ZLIB)
warpfuse_add_guide_test(go_search_guide go-search.md warpfuse::go_search)
