warpfuse_add_part(
  fit
  fit.cpp
  model_file.cpp
  row_scan.cpp
  sample_fit.cpp
  sample_set.cpp
  ../cuda/job_runner.cpp
  ../picture/default_config.cpp
  ../picture/picture_fit.cpp
  ../picture/pixel_scan.cpp
  ../picture/render.cpp)
target_link_libraries(warpfuse_fit PUBLIC warpfuse::field warpfuse::io PRIVATE PkgConfig::xxhash)
warpfuse_embed_kernels(fit ../cuda/job.cu ../formulas/picture.h ../formulas/samples.h)
