find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

set(skipped_status 77)
add_library(warpfuse_test_support STATIC support/backends.cpp support/compiler.cpp support/files.cpp support/main.cpp)
target_include_directories(warpfuse_test_support PUBLIC .)
target_compile_definitions(warpfuse_test_support PRIVATE WARPFUSE_SKIPPED_STATUS=${skipped_status})
target_link_libraries(warpfuse_test_support PUBLIC warpfuse::runtime fmt::fmt GTest::gmock rapidcheck)

function(warpfuse_add_test_run name program filter)
  add_test(NAME ${name} COMMAND ${program} --gtest_brief=1 --gtest_filter=${filter}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" SKIP_RETURN_CODE ${skipped_status})
endfunction()

# warpfuse_add_tests(PART [GPU] SOURCES file... [LINK target...]) makes the program PART_tests, which runs from the
# project's root as the CTest test PART. With GPU, its cases for the GPU back ends are a second test, PART_gpu.
function(warpfuse_add_tests part)
  cmake_parse_arguments(arg "GPU" "" "SOURCES;LINK" ${ARGN})
  add_executable(${part}_tests ${arg_SOURCES})
  target_link_libraries(${part}_tests PRIVATE warpfuse_test_support ${arg_LINK})
  warpfuse_enable_warnings(${part}_tests)
  if(arg_GPU)
    set(gpu_cases "On/*/cuda*:On/*/sm_*")
    warpfuse_add_test_run(${part} ${part}_tests -${gpu_cases})
    warpfuse_add_test_run(${part}_gpu ${part}_tests ${gpu_cases})
  else()
    warpfuse_add_test_run(${part} ${part}_tests *)
  endif()
endfunction()

add_subdirectory(runtime)
add_subdirectory(measure)
add_subdirectory(linalg)
add_subdirectory(field)
add_subdirectory(setup)
add_subdirectory(cli)
add_subdirectory(io)
add_subdirectory(picture)
