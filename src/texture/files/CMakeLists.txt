warpfuse_add_part(texture_files folder.cpp guess.cpp load.cpp manifest.cpp mips.cpp names.cpp pixels.cpp report.cpp save.cpp)
target_link_libraries(warpfuse_texture_files PUBLIC warpfuse::texture)
target_link_libraries(warpfuse_texture_files PRIVATE warpfuse::blocks warpfuse::measure nlohmann_json::nlohmann_json PkgConfig::stb)

# Optimising the JSON library would triple its compile time and buy nothing.
set_source_files_properties(manifest.cpp PROPERTIES COMPILE_OPTIONS -O0)
