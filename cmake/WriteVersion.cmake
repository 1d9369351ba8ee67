# Run at every build, with VERSION and OUTPUT set. OUTPUT is touched only if the commit changed.
execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
                OUTPUT_VARIABLE COMMIT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT COMMIT)
  set(COMMIT unknown)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/../src/base/version.cpp.in ${OUTPUT} @ONLY)
