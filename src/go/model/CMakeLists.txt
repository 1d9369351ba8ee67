warpfuse_add_part(
  go_model
  check.cpp
  finite.cpp
  load.cpp
  save.cpp
  summary.cpp
  synthetic.cpp
  ../net/buffers.cpp
  ../net/lowering.cpp)
target_link_libraries(warpfuse_go_model PRIVATE warpfuse::io)
warpfuse_use_simd(warpfuse_go_model)
