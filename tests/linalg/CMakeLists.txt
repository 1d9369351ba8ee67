# These spend longer in the optimiser than they would save.
set(unoptimised
    any_case.cpp
    arguments_test.cpp
    by_position_test.cpp
    context_test.cpp
    conv_test.cpp
    cpu_test.cpp
    epilogue_test.cpp
    gemm_test.cpp
    gpu_plan_test.cpp
    gpu_tiling_test.cpp
    huge_test.cpp
    number_types_test.cpp
    overlap_test.cpp
    property_test.cpp
    reference_test.cpp
    trial.cpp)
set_source_files_properties(${unoptimised} PROPERTIES COMPILE_OPTIONS -O0)

warpfuse_add_tests(
  linalg GPU
  SOURCES copy_matrix_test.cpp test_array.cpp tile_product_test.cpp ${unoptimised}
  LINK warpfuse::linalg_bench)
warpfuse_use_simd(linalg_tests)

warpfuse_add_guide_test(gemm_guide gemm.md warpfuse::linalg)
