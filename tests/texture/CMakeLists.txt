# These spend longer in the compiler's optimiser than they would save.
set(unoptimised bench_test.cpp codec_test.cpp compile_test.cpp decoder_test.cpp file_test.cpp gradient_test.cpp)
set_source_files_properties(${unoptimised} PROPERTIES COMPILE_OPTIONS -O0)

warpfuse_add_tests(texture GPU SOURCES materials.cpp reference.cpp ${unoptimised} LINK warpfuse::texture_bench ZLIB::ZLIB)
warpfuse_add_guide_test(texture_codec_guide texture-codec.md warpfuse::texture)
