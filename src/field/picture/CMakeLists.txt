warpfuse_add_part(picture default_config.cpp fit.cpp model_file.cpp pixel_scan.cpp render.cpp
                  ../cuda/picture_runner.cpp)
target_link_libraries(warpfuse_picture PUBLIC warpfuse::field warpfuse::io PRIVATE PkgConfig::xxhash)
warpfuse_embed_kernels(picture include/warpfuse/base/portable.h src/field/formulas/picture.h
                       src/field/cuda/picture.cu)
