warpfuse_add_tests(
  go_rules
  SOURCES bench_test.cpp position_test.cpp property_test.cpp reference_test.cpp
  LINK warpfuse::go_bench nlohmann_json::nlohmann_json ZLIB::ZLIB)
# These spend longer in the compiler's optimiser than they would save.
target_compile_options(go_rules_tests PRIVATE -O0)
warpfuse_add_guide_test(go_rules_guide go-rules.md warpfuse::go_rules)
