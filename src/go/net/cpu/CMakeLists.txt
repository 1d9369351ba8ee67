warpfuse_add_part(
  go_cpu
  backend.cpp
  board_layers.cpp
  convolutions.cpp
  epilogue.cpp
  group.cpp
  roster.cpp
  rows.cpp
  team.cpp
  transformer_layers.cpp)
target_link_libraries(warpfuse_go_cpu PUBLIC warpfuse::linalg)
warpfuse_use_simd(warpfuse_go_cpu)
