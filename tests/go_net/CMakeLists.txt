set(sources compile_test.cpp host_test.cpp katago_test.cpp model_test.cpp network_test.cpp samples.cpp)
# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
warpfuse_add_tests(go_net GPU SOURCES ${sources} LINK warpfuse::go_bench warpfuse::go_gpu warpfuse::io
                   nlohmann_json::nlohmann_json ZLIB::ZLIB)
warpfuse_add_guide_test(go_guide go.md warpfuse::go)
