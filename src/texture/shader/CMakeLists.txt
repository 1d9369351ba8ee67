warpfuse_add_part(texture_shader buffer.cpp layout.cpp source.cpp cuda/embedded.cpp)
target_link_libraries(warpfuse_texture_shader PUBLIC warpfuse::texture)
warpfuse_embed_kernels(texture_shader text/*)
