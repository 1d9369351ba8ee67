warpfuse_add_part(ragged cuda/attention.cpp cuda/conv_forecast.cpp cuda/conv_tilings.cpp cuda/convolution.cpp)
target_link_libraries(warpfuse_ragged PUBLIC warpfuse::runtime)

warpfuse_embed_kernels(ragged cuda/kernels/*)
