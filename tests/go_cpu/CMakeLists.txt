# These spend longer in the optimiser than they would save.
set_source_files_properties(backend_test.cpp blocks_test.cpp PROPERTIES COMPILE_OPTIONS -O0)

warpfuse_add_tests(go_cpu SOURCES backend_test.cpp blocks_test.cpp LINK warpfuse::go_cpu)
warpfuse_use_simd(go_cpu_tests)
