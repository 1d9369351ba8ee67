warpfuse_add_part(go_gpu backend.cpp layout.cpp plan.cpp weights.cpp)
target_link_libraries(warpfuse_go_gpu PUBLIC warpfuse::ragged)
warpfuse_embed_kernels(go_gpu kernels/*)
