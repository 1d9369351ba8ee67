# Run by warpfuse_embed_kernels, in the project's root, with PART, FILES and OUTPUT set.
cmake_minimum_required(VERSION 3.22)

set(entries "")
set(embedded "")
while(FILES)
  list(POP_FRONT FILES path)
  if(path IN_LIST embedded)
    continue()
  endif()
  list(APPEND embedded ${path})
  file(READ ${path} text)
  string(REGEX REPLACE "^(src|include)/" "" name ${path})
  string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")

  file(STRINGS ${path} includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "#include \"([^\"]*)\".*" "src/\\1")
  list(TRANSFORM includes REPLACE "^src/warpfuse/" "include/warpfuse/")
  list(APPEND FILES ${includes})
endwhile()

file(WRITE ${OUTPUT} "#include \"runtime/cuda/program.h\"

namespace warpfuse::${PART} {
std::span<const cuda::SourceFile> kernel_files() {
  static constexpr cuda::SourceFile kFiles[] = {
${entries}  };
  return kFiles;
}
}
")

# The rule that tells the build when to run this again, in Make's syntax.
list(TRANSFORM embedded PREPEND ${CMAKE_SOURCE_DIR}/)
set(rule ${OUTPUT}: ${embedded})
list(TRANSFORM rule REPLACE " " "\\\\ ")
list(JOIN rule " " rule)
file(WRITE ${OUTPUT}.d "${rule}\n")
