warpfuse_add_part(
  go_rules
  areas.cpp
  board.cpp
  chains.cpp
  features.cpp
  hash_log.cpp
  ladders.cpp
  notation.cpp
  position.cpp
  query.cpp
  rules.cpp
  symmetry.cpp)
target_link_libraries(warpfuse_go_rules PUBLIC warpfuse::base PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash)
