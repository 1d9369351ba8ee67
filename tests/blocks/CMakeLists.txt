warpfuse_add_tests(blocks SOURCES bc7_test.cpp blocks_test.cpp dds_test.cpp LINK warpfuse::blocks hwy::hwy)
# These spend longer in the compiler's optimiser than they would save.
target_compile_options(blocks_tests PRIVATE -O0)
# The Python that the package is tested with has Pillow.
target_compile_definitions(
  blocks_tests PRIVATE WARPFUSE_PYTHON="$<$<BOOL:${WARPFUSE_BUILD_PYTHON}>:${Python_EXECUTABLE}>"
                       WARPFUSE_DDS_TO_PNG="${CMAKE_CURRENT_SOURCE_DIR}/dds_to_png.py")
