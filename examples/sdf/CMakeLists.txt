cmake_minimum_required(VERSION 3.22)
project(sdf C CXX)

find_package(warpfuse REQUIRED)
add_executable(sdf sdf.cpp)
target_link_libraries(sdf PRIVATE warpfuse::fit)
