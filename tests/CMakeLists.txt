find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(warpfuse_test_support STATIC support/backends.cpp support/files.cpp)
target_include_directories(warpfuse_test_support PUBLIC .)
target_link_libraries(warpfuse_test_support PUBLIC warpfuse::runtime fmt::fmt GTest::gmock_main rapidcheck)

# warpfuse_add_tests(PART SOURCES file... [LINK target...]) makes the program PART_tests. It is one CTest test, so
# that its cases share one GPU context. Tests run from the project's root.
function(warpfuse_add_tests part)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${part}_tests ${arg_SOURCES})
  target_link_libraries(${part}_tests PRIVATE warpfuse_test_support ${arg_LINK})
  warpfuse_enable_warnings(${part}_tests)
  add_test(NAME ${part} COMMAND ${part}_tests --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${part} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

add_subdirectory(runtime)
add_subdirectory(linalg)
add_subdirectory(field)
add_subdirectory(setup)
add_subdirectory(cli)
add_subdirectory(io)
add_subdirectory(picture)
