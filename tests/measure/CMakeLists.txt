warpfuse_add_tests(measure SOURCES measure_test.cpp LINK warpfuse::measure)
