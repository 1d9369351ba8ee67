# The installed folder can be moved to any machine whose glibc is as new as this one's.

# The old kind of rpath, unlike the default, also serves the libraries that our libraries need.
set_target_properties(warpfuse PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/warpfuse" INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise CMake holds its place with empty entries, which make the built command load libraries from the current folder.
set_target_properties(warpfuse PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
target_link_options(warpfuse PRIVATE LINKER:--disable-new-dtags)
install(TARGETS warpfuse RUNTIME_DEPENDENCY_SET bundled RUNTIME DESTINATION bin)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/warpfuse-go DESTINATION bin)
# In a folder of their own, so that they never stand in for the system's copies in other programs.
install(RUNTIME_DEPENDENCY_SET bundled DESTINATION lib/warpfuse
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|mvec|pthread|rt)\\.so")

get_property(parts GLOBAL PROPERTY WARPFUSE_PARTS)
add_dependencies(warpfuse ${parts})
install(TARGETS ${parts} EXPORT parts ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT parts NAMESPACE warpfuse:: DESTINATION lib/cmake/warpfuse FILE Targets.cmake)
install(FILES cmake/warpfuse-config.cmake cmake/Dependencies.cmake DESTINATION lib/cmake/warpfuse)

install(DIRECTORY include/warpfuse DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/warpfuse)

# Each shell looks for a file by the name of the command.
foreach(command warpfuse warpfuse-go)
  install(FILES src/cli/completion/warpfuse.bash DESTINATION share/bash-completion/completions RENAME ${command})
  install(FILES src/cli/completion/warpfuse.fish DESTINATION share/fish/vendor_completions.d RENAME ${command}.fish)
endforeach()
install(FILES src/cli/completion/warpfuse.zsh DESTINATION share/zsh/site-functions RENAME _warpfuse)
