add_executable(
  warpfuse
  bench.cpp
  field_draw.cpp
  field_eval.cpp
  field_export.cpp
  field_fit.cpp
  field_render.cpp
  field_weights.cpp
  info.cpp
  main.cpp
  model_source.cpp
  output.cpp
  terminal.cpp)
target_link_libraries(warpfuse PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(warpfuse PRIVATE warpfuse::field_bench warpfuse::io warpfuse::fit)
warpfuse_enable_warnings(warpfuse)

# Optimising the argument parser would double its compile time and buy nothing.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
