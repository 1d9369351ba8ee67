warpfuse_add_part(
  measure
  aggregate.cpp
  cache_sweep.cpp
  ceilings.cpp
  conditions.cpp
  core_waits.cpp
  cpu_peak.cpp
  diagnosis.cpp
  environment.cpp
  harness.cpp
  measure.cpp
  registry.cpp
  run_comparison.cpp
  run_csv.cpp
  run_json.cpp
  run_table.cpp
  sampler.cpp
  sampling.cpp
  search_space.cpp
  statistics.cpp
  summary.cpp
  timer.cpp
  tuner.cpp
  tuning_store.cpp
  cuda/gpu_instruments.cpp
  cuda/kernel_reports.cpp
  report/axis.cpp
  report/chart.cpp
  report/markup.cpp
  report/page.cpp
  report/plots.cpp)
target_link_libraries(warpfuse_measure PUBLIC warpfuse::runtime PRIVATE warpfuse::io nlohmann_json::nlohmann_json)
warpfuse_use_simd(warpfuse_measure)
warpfuse_embed_kernels(measure cuda/probes.cu)

# Optimising the JSON library would triple its compile time and buy nothing.
set_source_files_properties(run_json.cpp tuning_store.cpp PROPERTIES COMPILE_OPTIONS -O0)
