#include "field/cuda/amalgam.h"

#include <algorithm>
#include <sstream>

#include "field/cuda/programs.h"
#include "warpfuse/base/error.h"

namespace warpfuse::field {
namespace {

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

/// What follows `start` in `line`, up to one of `ends`.
std::string word_after(const std::string& line, std::string_view start, const char* ends) {
  return line.substr(start.size(), line.find_first_of(ends, start.size()) - start.size());
}

}  // namespace

void Amalgam::append(std::string_view file) {
  if (!files_.emplace(file).second) return;
  const auto files = kernel_files();
  const auto found = std::ranges::find(files, file, &cuda::SourceFile::name);
  if (found == files.end()) throw Error("no kernel file is named " + std::string(file));

  std::string text = found->text;
  replace_all(text, "WARPFUSE_", kMacroPrefix);
  replace_all(text, "__CUDACC_RTC__", "__CUDACC__");
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#define ")) macros_.insert(word_after(line, "#define ", " ("));
    if (line.starts_with("#include \"")) {
      append(word_after(line, "#include \"", "\""));
    } else if (line.starts_with("#include <")) {
      system_includes_ += line + "\n";
    } else if (line != "#pragma once") {
      code_ += line + "\n";
    }
  }
}

std::string Amalgam::undefinitions() const {
  std::string text;
  for (const std::string& macro : macros_) text += "#undef " + macro + "\n";
  return text;
}

}  // namespace warpfuse::field
