warpfuse_add_tests(picture GPU SOURCES fit_test.cpp model_file_test.cpp sampling_test.cpp LINK warpfuse::fit PkgConfig::xxhash)
