warpfuse_add_tests(
  texture GPU
  SOURCES bench_test.cpp codec_test.cpp compile_test.cpp decoder_test.cpp file_test.cpp gradient_test.cpp materials.cpp
          reference.cpp
  LINK warpfuse::texture_bench ZLIB::ZLIB)
warpfuse_add_guide_test(texture_codec_guide texture-codec.md warpfuse::texture)
