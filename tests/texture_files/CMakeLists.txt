set(sources folder_test.cpp manifest_test.cpp mips_test.cpp save_test.cpp)
warpfuse_add_tests(texture_files SOURCES ${sources} LINK warpfuse::texture_files)
# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
