warpfuse_add_tests(go_gtp SOURCES parts_test.cpp session_test.cpp LINK warpfuse::go_gtp warpfuse::io)
# These spend longer in the compiler's optimiser than they would save.
set_source_files_properties(parts_test.cpp session_test.cpp PROPERTIES COMPILE_OPTIONS -O0)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_test(NAME go_gtp_pipes COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/pipes_test.py
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(go_gtp_pipes PROPERTIES ENVIRONMENT WARPFUSE=$<TARGET_FILE:warpfuse>)
