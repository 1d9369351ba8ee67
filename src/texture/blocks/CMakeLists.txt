warpfuse_add_part(blocks bc7_encoder.cpp bc7_format.cpp block_format.cpp blocks.cpp dds.cpp dxt.cpp)
target_link_libraries(warpfuse_blocks PUBLIC warpfuse::io PRIVATE warpfuse::runtime PkgConfig::stb)
warpfuse_use_simd(warpfuse_blocks)
# Fused multiply-adds round differently, and would make the blocks depend on the processor.
target_compile_options(warpfuse_blocks PRIVATE -ffp-contract=off)
