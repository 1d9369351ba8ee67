set(entries "")
foreach(name ra25 deepfsa bgventral choose bench lvis)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS models/${name}.json)
  file(READ models/${name}.json text)
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
configure_file(built_in_files.cpp.in built_in_files.cpp @ONLY)

warpfuse_add_part(
  spike_model
  built_in.cpp
  check.cpp
  check_weights.cpp
  connections.cpp
  defaults.cpp
  derive.cpp
  initial_weights.cpp
  json_entry.cpp
  keys.cpp
  names.cpp
  parameters.cpp
  parse.cpp
  print.cpp
  read_weights.cpp
  saved_layers.cpp
  set_parameter.cpp
  write_weights.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/built_in_files.cpp)
target_link_libraries(warpfuse_spike_model PRIVATE warpfuse::base warpfuse::io nlohmann_json::nlohmann_json)
# A fused multiply-add would make a seed's weights depend on the processor.
target_compile_options(warpfuse_spike_model PRIVATE -ffp-contract=off -fno-math-errno)
# The equations' header comes with functions of whole tiles, none of which is called here.
target_compile_options(warpfuse_spike_model PRIVATE -Wno-psabi)
