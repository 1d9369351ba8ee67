warpfuse_add_part(spike_gpu backend.cpp programs.cpp teams.cpp)
target_link_libraries(warpfuse_spike_gpu PUBLIC warpfuse::runtime)
target_compile_options(warpfuse_spike_gpu PRIVATE -Wno-psabi)

warpfuse_embed_kernels(spike_gpu kernels/*)
