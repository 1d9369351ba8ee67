# One library stands in for both the driver and NVML.
add_library(simulated_driver SHARED driver.cpp)
target_include_directories(simulated_driver PRIVATE ${PROJECT_SOURCE_DIR}/src)
warpfuse_enable_warnings(simulated_driver)
set_target_properties(simulated_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default
                                                  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(CREATE_LINK libcuda.so.1 ${CMAKE_CURRENT_BINARY_DIR}/libnvidia-ml.so.1 SYMBOLIC)

warpfuse_add_tests(simulated_gpu SOURCES host_test.cpp LINK warpfuse::field_bench warpfuse_test_shell)
set_source_files_properties(host_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_dependencies(simulated_gpu_tests simulated_driver)
set_property(TEST simulated_gpu PROPERTY ENVIRONMENT_MODIFICATION
                                         LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR})
