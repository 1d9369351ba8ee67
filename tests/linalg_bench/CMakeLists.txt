set(sources benchmarks_test.cpp declarations_test.cpp output_checks_test.cpp)
warpfuse_add_tests(linalg_bench SOURCES ${sources} LINK warpfuse::linalg_bench)
# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(${sources} opponents_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(NOT WARPFUSE_CUDA_INCLUDE_DIR OR NOT EXISTS ${WARPFUSE_CUDA_INCLUDE_DIR}/cublasLt.h)
  return()
endif()
target_include_directories(linalg_bench_tests SYSTEM PRIVATE ${WARPFUSE_CUDA_INCLUDE_DIR})

add_library(simulated_cublas SHARED simulated_cublas.cpp)
target_include_directories(simulated_cublas SYSTEM PRIVATE ${WARPFUSE_CUDA_INCLUDE_DIR})
target_link_libraries(simulated_cublas PRIVATE warpfuse::linalg)
warpfuse_enable_warnings(simulated_cublas)
set_target_properties(simulated_cublas PROPERTIES OUTPUT_NAME cublasLt SOVERSION 13)

warpfuse_add_tests(opponents SOURCES opponents_test.cpp LINK warpfuse::linalg_bench)
add_dependencies(opponents_tests simulated_cublas simulated_driver)
set_property(
  TEST opponents
  PROPERTY ENVIRONMENT_MODIFICATION
           LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}:${CMAKE_CURRENT_BINARY_DIR}/../simulated_gpu)
