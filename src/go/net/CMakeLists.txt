warpfuse_add_part(go evaluation.cpp network.cpp overflow.cpp)
target_link_libraries(warpfuse_go PUBLIC warpfuse::go_model warpfuse::go_rules warpfuse::runtime
                      PRIVATE warpfuse::go_cpu warpfuse::go_gpu)

add_subdirectory(cpu)
add_subdirectory(cuda)
