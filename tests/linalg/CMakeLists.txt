warpfuse_add_tests(linalg SOURCES copy_matrix_test.cpp number_types_test.cpp tile_product_test.cpp LINK warpfuse::linalg)
warpfuse_use_simd(linalg_tests)
