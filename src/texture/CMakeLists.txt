warpfuse_add_part(
  texture
  compress.cpp
  decoder.cpp
  material.cpp
  texture_set.cpp
  cpu/decoder.cpp
  cpu/filters.cpp
  cpu/latent_work.cpp
  cpu/trainer.cpp
  cuda/decoder.cpp
  cuda/programs.cpp
  cuda/train_tuning.cpp
  cuda/trainer.cpp
  cuda/working_copy.cpp
  encoder/design.cpp
  encoder/fixed_rate.cpp
  encoder/principal_axes.cpp
  encoder/prior.cpp
  encoder/rate_control.cpp
  encoder/schedule.cpp
  encoder/spectrum.cpp
  encoder/start.cpp
  encoder/targets.cpp
  encoder/training_run.cpp
  encoder/variable_rate.cpp
  encoder/water_filling.cpp
  format/bits.cpp
  format/description.cpp
  format/entropy_model.cpp
  format/file.cpp
  format/latents.cpp
  format/mask.cpp
  format/network.cpp)
target_link_libraries(warpfuse_texture PUBLIC warpfuse::runtime warpfuse::io
                      PRIVATE warpfuse::field warpfuse::linalg warpfuse::measure ZLIB::ZLIB)
warpfuse_use_simd(warpfuse_texture)
warpfuse_embed_kernels(texture cuda/kernels/*)

add_subdirectory(blocks)
add_subdirectory(files)
add_subdirectory(bench)
add_subdirectory(shader)
