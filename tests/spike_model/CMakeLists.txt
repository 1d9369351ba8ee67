warpfuse_add_tests(
  spike_model
  SOURCES model_test.cpp weights_test.cpp
  LINK warpfuse::spike_model warpfuse::io nlohmann_json::nlohmann_json ZLIB::ZLIB)
