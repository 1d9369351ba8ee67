warpfuse_add_tests(
  go_rules
  SOURCES reference_test.cpp
  LINK warpfuse::go_rules nlohmann_json::nlohmann_json ZLIB::ZLIB)
