warpfuse_add_tests(ragged GPU SOURCES ragged_test.cpp LINK warpfuse::ragged)
