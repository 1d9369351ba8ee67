warpfuse_add_tests(export GPU SOURCES export_test.cpp LINK warpfuse::field warpfuse::io)
target_compile_definitions(export_tests PRIVATE WARPFUSE_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
