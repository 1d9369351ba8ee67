warpfuse_add_part(io document.cpp exr.cpp file.cpp gzip.cpp half.cpp image.cpp jpeg.cpp line_channel.cpp line_reader.cpp
                  npy.cpp png.cpp safetensors.cpp stb_formats.cpp)
target_link_libraries(warpfuse_io PRIVATE warpfuse::base JPEG::JPEG nlohmann_json::nlohmann_json OpenEXR::OpenEXR PkgConfig::stb PNG::PNG
                      ZLIB::ZLIB)
