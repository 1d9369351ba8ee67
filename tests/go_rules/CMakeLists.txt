warpfuse_add_tests(
  go_rules
  SOURCES position_test.cpp property_test.cpp reference_test.cpp
  LINK warpfuse::go_rules nlohmann_json::nlohmann_json ZLIB::ZLIB)
