warpfuse_add_tests(go_analysis SOURCES config_test.cpp memory_test.cpp LINK warpfuse::go_analysis warpfuse::io)
set_source_files_properties(config_test.cpp memory_test.cpp PROPERTIES COMPILE_OPTIONS -O0)

# These talk to the command through pipes, as a GUI does.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
foreach(subject protocol reference)
  add_test(NAME go_analysis_${subject} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(go_analysis_${subject} PROPERTIES ENVIRONMENT WARPFUSE_GO=$<TARGET_FILE_DIR:warpfuse>/warpfuse-go
                                                         SKIP_RETURN_CODE ${skipped_status})
endforeach()
