warpfuse_add_tests(runtime GPU SOURCES buffer_test.cpp declarations_test.cpp device_test.cpp kernel_cache_test.cpp
                                   stream_test.cpp LINK warpfuse::io)
# These spend longer in the compiler's optimiser than they would save.
target_compile_options(runtime_tests PRIVATE -O0)

# Only the test of our declarations reads the toolkit's headers, and it skips itself without them.
find_path(WARPFUSE_CUDA_INCLUDE_DIR NAMES nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include)
if(WARPFUSE_CUDA_INCLUDE_DIR)
  target_include_directories(runtime_tests SYSTEM PRIVATE ${WARPFUSE_CUDA_INCLUDE_DIR})
endif()
