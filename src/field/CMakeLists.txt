warpfuse_add_part(
  field
  call_check.cpp
  config.cpp
  encoding.cpp
  initial_params.cpp
  layout.cpp
  limits.cpp
  model.cpp
  trainer.cpp
  cpu/adam.cpp
  cpu/encoding_backend.cpp
  cpu/grid_encoder.cpp
  cpu/grid_level.cpp
  cpu/identity_encoder.cpp
  cpu/mlp.cpp
  cpu/model_backend.cpp
  cpu/one_blob_encoder.cpp
  cuda/backend.cpp)
target_link_libraries(warpfuse_field PUBLIC warpfuse::runtime PRIVATE warpfuse::io warpfuse::linalg
                                                                      nlohmann_json::nlohmann_json)
warpfuse_use_simd(warpfuse_field)

# Optimising the JSON library would triple its compile time and buy nothing.
set_source_files_properties(config.cpp PROPERTIES COMPILE_OPTIONS -O0)
