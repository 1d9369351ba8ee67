add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -m "not gpu" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME python_gpu COMMAND ${Python_EXECUTABLE} -m pytest -q -m gpu WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(python python_gpu PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;${environment}")
set_tests_properties(python_gpu PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped, [0-9]+ deselected(, [0-9]+ warnings?)? in")
