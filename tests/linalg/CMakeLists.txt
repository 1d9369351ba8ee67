# These spend longer in the optimiser than they would save.
set(unoptimised
    conv_test.cpp
    gemm_test.cpp
    number_types_test.cpp
    trial.cpp)
set_source_files_properties(${unoptimised} PROPERTIES COMPILE_OPTIONS -O0)

warpfuse_add_tests(
  linalg GPU
  SOURCES copy_matrix_test.cpp test_array.cpp tile_product_test.cpp ${unoptimised}
  LINK warpfuse::linalg_bench)
warpfuse_use_simd(linalg_tests)
