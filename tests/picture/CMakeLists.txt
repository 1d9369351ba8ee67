warpfuse_add_tests(picture GPU SOURCES fit_test.cpp model_file_test.cpp sampling_test.cpp LINK warpfuse::fit PkgConfig::xxhash)
# These spend longer in the compiler's optimiser than they would save.
target_compile_options(picture_tests PRIVATE -O0)
