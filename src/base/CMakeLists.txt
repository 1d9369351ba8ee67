set(version_file ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(
  warpfuse_version
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_file} -P
          ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  BYPRODUCTS ${version_file})

warpfuse_add_part(base config_reader.cpp digest.cpp json_text.cpp os.cpp ${version_file})
add_dependencies(warpfuse_base warpfuse_version)
target_link_libraries(warpfuse_base PRIVATE ${CMAKE_DL_LIBS} nlohmann_json::nlohmann_json PkgConfig::xxhash)
