warpfuse_add_part(
  field_bench
  benchmarks.cpp
  cuda/ceilings.cpp
  float64_adam.cpp
  float64_encoding.cpp
  float64_features.cpp
  float64_loss.cpp
  float64_model.cpp
  float64_optimizer.cpp
  spread.cpp
  trial_data.cpp
  workloads.cpp)
target_link_libraries(warpfuse_field_bench PUBLIC warpfuse::field warpfuse::measure)
