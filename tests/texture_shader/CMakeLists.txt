warpfuse_add_tests(texture_shader GPU SOURCES cuda_test.cpp glsl_test.cpp software_gl.cpp source_test.cpp subjects.cpp
                   LINK warpfuse::texture_shader)
target_compile_definitions(texture_shader_tests PRIVATE WARPFUSE_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
warpfuse_add_guide_test(texture_engines_guide texture-engines.md warpfuse::texture_shader)
