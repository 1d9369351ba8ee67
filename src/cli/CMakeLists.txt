add_executable(
  warpfuse
  bench.cpp
  changes.cpp
  command.cpp
  commands.cpp
  compare.cpp
  field_draw.cpp
  field_eval.cpp
  field_export.cpp
  field_fit.cpp
  field_render.cpp
  field_weights.cpp
  info.cpp
  jobs.cpp
  main.cpp
  model_source.cpp
  output.cpp
  parser.cpp
  report.cpp
  selection.cpp
  table.cpp
  terminal.cpp
  timing_flags.cpp
  tune.cpp
  completion/completion.cpp
  cuda/precompile.cpp
  go/analysis.cpp
  go/benchmark.cpp
  go/engine_setup.cpp
  go/evaluate.cpp
  go/gtp.cpp
  go/models.cpp
  profile/command.cpp
  profile/csv_file.cpp
  profile/kernel_flags.cpp
  profile/problem_flags.cpp
  profile/profiler.cpp
  profile/row.cpp
  profile/value_lists.cpp
  spike/benchmark.cpp
  spike/cuda/rank_device.cpp
  spike/model.cpp
  spike/replay.cpp
  spike/setup.cpp
  spike/test.cpp
  spike/train.cpp
  texture/batch.cpp
  texture/bricks.cpp
  texture/command.cpp
  texture/job.cpp
  texture/lines.cpp
  texture/request.cpp
  texture/training.cpp)
target_link_libraries(warpfuse PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(warpfuse PRIVATE warpfuse::field_bench warpfuse::go_bench warpfuse::linalg_bench warpfuse::io warpfuse::fit)
target_link_libraries(warpfuse PRIVATE warpfuse::blocks warpfuse::texture_bench warpfuse::texture_files warpfuse::texture_shader)
target_link_libraries(warpfuse PRIVATE warpfuse::go warpfuse::go_analysis warpfuse::go_gtp)
target_link_libraries(warpfuse PRIVATE warpfuse::spike_bench warpfuse::spike_replay)
warpfuse_enable_warnings(warpfuse)
add_custom_command(TARGET warpfuse POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink warpfuse
                                                      ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/warpfuse-go)

foreach(shell bash fish zsh)
  file(READ completion/warpfuse.${shell} ${shell}_script)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS completion/warpfuse.${shell})
endforeach()
configure_file(completion/scripts.h.in generated/cli/completion/scripts.h @ONLY)
target_include_directories(warpfuse PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Optimising the argument parser or the JSON library would double their compile time and buy nothing.
set_source_files_properties(bench.cpp command.cpp commands.cpp compare.cpp main.cpp parser.cpp report.cpp timing_flags.cpp
                            tune.cpp completion/completion.cpp cuda/precompile.cpp go/analysis.cpp go/benchmark.cpp
                            go/engine_setup.cpp go/gtp.cpp go/models.cpp profile/command.cpp spike/benchmark.cpp
                            spike/model.cpp spike/setup.cpp spike/replay.cpp spike/test.cpp spike/train.cpp
                            texture/batch.cpp texture/command.cpp texture/job.cpp texture/lines.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)
