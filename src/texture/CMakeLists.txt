warpfuse_add_part(texture material.cpp)
target_link_libraries(warpfuse_texture PUBLIC warpfuse::runtime warpfuse::io)
