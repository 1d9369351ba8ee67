warpfuse_add_tests(
  field
  SOURCES arrays.cpp config_test.cpp encoding_test.cpp float64_model.cpp model_test.cpp peer_test.cpp trainer_test.cpp
  LINK warpfuse::field warpfuse::io nlohmann_json::nlohmann_json)

# These spend longer in the optimiser than they would save.
set_source_files_properties(config_test.cpp peer_test.cpp trainer_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
