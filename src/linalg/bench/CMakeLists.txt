warpfuse_add_part(
  linalg_bench
  benchmarks.cpp
  case.cpp
  case_data.cpp
  case_names.cpp
  float64_product.cpp
  output_checks.cpp
  trial.cpp
  cuda/cublas.cpp
  cuda/cublas_plans.cpp
  cuda/cudnn.cpp
  cuda/cudnn_plans.cpp
  cuda/library_search.cpp)
target_link_libraries(warpfuse_linalg_bench PUBLIC warpfuse::linalg warpfuse::measure)
