warpfuse_add_part(
  field
  call_check.cpp
  config.cpp
  encoding.cpp
  encoding_json.cpp
  encoding_layout.cpp
  initial_params.cpp
  layout.cpp
  limits.cpp
  model.cpp
  operator.cpp
  optimizer_config.cpp
  optimizer_json.cpp
  optimizer_plan.cpp
  scaling.cpp
  snapshot.cpp
  trainer.cpp
  tuning.cpp
  cpu/columns.cpp
  cpu/elementwise.cpp
  cpu/encoder.cpp
  cpu/encoding_backend.cpp
  cpu/fixed_encodings.cpp
  cpu/gradient_sums.cpp
  cpu/grid_encoder.cpp
  cpu/grid_level.cpp
  cpu/mlp.cpp
  cpu/model_backend.cpp
  cpu/optimizer_backend.cpp
  cpu/task_counts.cpp
  cuda/amalgam.cpp
  cuda/device_levels.cpp
  cuda/encoder.cpp
  cuda/encoder_plan.cpp
  cuda/encoding_pass.cpp
  cuda/encoding_plan.cpp
  cuda/export.cpp
  cuda/fused_pass.cpp
  cuda/fused_plan.cpp
  cuda/fused_tuning.cpp
  cuda/grid_encoder.cpp
  cuda/grid_plan.cpp
  cuda/layered_pass.cpp
  cuda/layered_plan.cpp
  cuda/model_backend.cpp
  cuda/model_programs.cpp
  cuda/operator_backend.cpp
  cuda/optimizer_backend.cpp
  cuda/part_sums.cpp
  cuda/part_types.cpp
  cuda/pass.cpp
  cuda/pass_table.cpp
  cuda/programs.cpp
  cuda/segment_plan.cpp
  cuda/working_layout.cpp)
target_link_libraries(warpfuse_field PUBLIC warpfuse::runtime PRIVATE warpfuse::io warpfuse::linalg warpfuse::measure
                                                                      nlohmann_json::nlohmann_json)
warpfuse_use_simd(warpfuse_field)

# Layered networks compile linalg's products with epilogues of their own.
warpfuse_embed_kernels(field cuda/kernels/* ../linalg/cuda/kernels/*.cu)

# Optimising the JSON library would triple its compile time and buy nothing.
set_source_files_properties(config.cpp encoding_json.cpp optimizer_json.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(bench)
add_subdirectory(fit)
