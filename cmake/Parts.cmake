# warpfuse_add_part(NAME SOURCE...) makes the static library warpfuse::NAME.
function(warpfuse_add_part name)
  add_library(warpfuse_${name} STATIC ${ARGN})
  add_library(warpfuse::${name} ALIAS warpfuse_${name})
  target_include_directories(warpfuse_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                     $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_compile_features(warpfuse_${name} PUBLIC cxx_std_20)
  target_link_libraries(warpfuse_${name} PRIVATE fmt::fmt)
  warpfuse_enable_warnings(warpfuse_${name})
  set_target_properties(warpfuse_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY WARPFUSE_PARTS warpfuse_${name})
endfunction()

function(warpfuse_enable_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -Wno-unknown-pragmas)
  # GCC 12 sees overlapping copies in any "text" + std::string.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endfunction()

# warpfuse_embed_kernels(PART PATTERN...) defines warpfuse::PART::kernel_files(). It holds the text of the files that
# match, from the present folder, and of all that they include, each under the name that an #include gives it.
function(warpfuse_embed_kernels part)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/kernel_files.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
  file(GLOB files RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${ARGN})
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DPART=${part} "-DFILES=${files}" -DOUTPUT=${output} -P ${script}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${script}
    DEPFILE ${output}.d
    VERBATIM)
  target_sources(warpfuse_${part} PRIVATE ${output})
  # As a step of the part alone, the command would hold up its compiling until every library that it links is built.
  add_custom_target(warpfuse_${part}_kernels DEPENDS ${output})
  add_dependencies(warpfuse_${part} warpfuse_${part}_kernels)
endfunction()
