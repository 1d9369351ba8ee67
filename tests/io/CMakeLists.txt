warpfuse_add_tests(
  io
  SOURCES exr_test.cpp file_test.cpp image_test.cpp jpeg_test.cpp line_reader_test.cpp npy_test.cpp png_test.cpp
          safetensors_test.cpp stb_formats_test.cpp
  LINK warpfuse::io JPEG::JPEG OpenEXR::OpenEXR PkgConfig::stb PNG::PNG)
# These spend longer in the compiler's optimiser than they would save.
target_compile_options(io_tests PRIVATE -O0)
