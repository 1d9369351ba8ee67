# Run by warpfuse_embed_kernels, with PART, FILES and OUTPUT set.
set(entries "")
foreach(path IN LISTS FILES)
  file(READ ${path} text)
  string(REGEX REPLACE "^(src|include)/" "" name ${path})
  string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"runtime/cuda/program.h\"

namespace warpfuse::${PART} {
std::span<const cuda::SourceFile> kernel_files() {
  static constexpr cuda::SourceFile kFiles[] = {
${entries}  };
  return kFiles;
}
}
")
