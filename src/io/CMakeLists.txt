warpfuse_add_part(io file.cpp npy.cpp)
