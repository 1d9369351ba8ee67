execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS arrays.cpp measure.cpp model.cpp module.cpp operator.cpp
                    products.cpp spike.cpp texture.cpp)
target_link_libraries(_native PRIVATE warpfuse::fit warpfuse::linalg warpfuse::measure fmt::fmt)
target_link_libraries(_native PRIVATE warpfuse::blocks warpfuse::spike_train warpfuse::texture_files)
# Another extension may hold another version of the same libraries.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
warpfuse_enable_warnings(_native)

if(SKBUILD)
  install(TARGETS _native DESTINATION warpfuse)
  install(TARGETS warpfuse DESTINATION warpfuse/bin)
else()
  # The package as a wheel would hold it, for PYTHONPATH.
  set(package ${PROJECT_BINARY_DIR}/python/warpfuse)
  set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB entries CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/warpfuse/*)
  list(FILTER entries EXCLUDE REGEX "__pycache__$")
  foreach(entry IN LISTS entries ITEMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    cmake_path(GET entry FILENAME name)
    file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
