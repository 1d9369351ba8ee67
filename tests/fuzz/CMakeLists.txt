# warpfuse_add_fuzz_target(NAME LIBRARY...) is for the file NAME.cpp, which defines a Target. With
# WARPFUSE_BUILD_FUZZERS it makes the libFuzzer program fuzz_NAME. Otherwise the file joins fuzz_tests, which tries
# every target on its seeds.
if(WARPFUSE_BUILD_FUZZERS)
  add_library(warpfuse_fuzzer OBJECT fuzzer.cpp target.cpp ../support/files.cpp)
  target_include_directories(warpfuse_fuzzer PUBLIC ..)
  target_link_libraries(warpfuse_fuzzer PUBLIC warpfuse::base warpfuse::io fmt::fmt -fsanitize=fuzzer)
  add_custom_target(fuzzers)

  function(warpfuse_add_fuzz_target name)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_libraries(fuzz_${name} PRIVATE warpfuse_fuzzer ${ARGN})
    add_dependencies(fuzzers fuzz_${name})
  endfunction()
else()
  warpfuse_add_tests(fuzz SOURCES seeds_test.cpp target.cpp LINK warpfuse::io)

  function(warpfuse_add_fuzz_target name)
    target_sources(fuzz_tests PRIVATE ${name}.cpp)
    target_link_libraries(fuzz_tests PRIVATE ${ARGN})
  endfunction()
endif()

warpfuse_add_fuzz_target(field_config warpfuse::field)
warpfuse_add_fuzz_target(field_model warpfuse::fit)
warpfuse_add_fuzz_target(field_snapshot warpfuse::field)
warpfuse_add_fuzz_target(manifest warpfuse::texture_files nlohmann_json::nlohmann_json)
warpfuse_add_fuzz_target(npy)
warpfuse_add_fuzz_target(picture)
warpfuse_add_fuzz_target(saved_run warpfuse::measure)
warpfuse_add_fuzz_target(tuning warpfuse::measure)
warpfuse_add_fuzz_target(wft warpfuse::texture ZLIB::ZLIB)

include(games.cmake)
