warpfuse_add_tests(
  texture GPU
  SOURCES bench_test.cpp codec_test.cpp compile_test.cpp decoder_test.cpp file_test.cpp gradient_test.cpp materials.cpp
          reference.cpp
  LINK warpfuse::texture_bench ZLIB::ZLIB)
