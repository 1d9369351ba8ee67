warpfuse_add_part(ragged cuda/attention.cpp cuda/conv_forecast.cpp cuda/conv_tilings.cpp cuda/convolution.cpp)
target_link_libraries(warpfuse_ragged PUBLIC warpfuse::runtime)

# Other parts embed these too, for kernels of their own on the same tensors.
set(WARPFUSE_RAGGED_KERNELS
  src/linalg/ragged/cuda/kernels/layout.h
  src/linalg/ragged/cuda/kernels/octet.cuh
  ${WARPFUSE_PRODUCT_KERNELS}
  CACHE INTERNAL "")
warpfuse_embed_kernels(
  ragged
  src/linalg/ragged/cuda/kernels/attention.cu
  src/linalg/ragged/cuda/kernels/attention_shape.h
  src/linalg/ragged/cuda/kernels/conv_input.cuh
  src/linalg/ragged/cuda/kernels/conv_output.cuh
  src/linalg/ragged/cuda/kernels/conv_shape.h
  src/linalg/ragged/cuda/kernels/hopper_conv.cu
  src/linalg/ragged/cuda/kernels/portable_conv.cu
  ${WARPFUSE_RAGGED_KERNELS})
