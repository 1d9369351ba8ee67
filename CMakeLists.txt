cmake_minimum_required(VERSION 3.22)
project(warpfuse VERSION 0.1.0 LANGUAGES C CXX)

option(WARPFUSE_BUILD_TESTS "Build the tests" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)
include(cmake/Simd.cmake)

add_subdirectory(src/io)
add_subdirectory(src/base)
add_subdirectory(src/runtime)
add_subdirectory(src/measure)
add_subdirectory(src/linalg)
add_subdirectory(src/field)
add_subdirectory(src/field/bench)
add_subdirectory(src/field/fit)
add_subdirectory(src/cli)

include(cmake/Install.cmake)

if(WARPFUSE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
