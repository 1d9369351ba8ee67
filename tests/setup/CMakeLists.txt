find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

foreach(subject examples install layers manual packages tidy)
  add_test(NAME ${subject} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
set_tests_properties(examples install manual packages
                     PROPERTIES ENVIRONMENT "CMAKE=${CMAKE_COMMAND};BUILD_DIR=${PROJECT_BINARY_DIR}")
