find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

foreach(subject examples install layers manual packages tidy)
  add_test(NAME ${subject} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
set_tests_properties(examples install manual packages
                     PROPERTIES ENVIRONMENT "CMAKE=${CMAKE_COMMAND};BUILD_DIR=${PROJECT_BINARY_DIR}")
# These link our libraries into a user's project, which under a sanitizer needs its runtime.
set_property(TEST examples install APPEND PROPERTY ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${CMAKE_CXX_FLAGS}"
                                                   "LDFLAGS=${CMAKE_EXE_LINKER_FLAGS}")
