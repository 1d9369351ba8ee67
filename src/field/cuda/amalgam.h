#pragma once

#include <set>
#include <string>
#include <string_view>

namespace warpfuse::field {

/// One of kernel_files() with all that it includes, as text that can go inside a namespace of a user's
/// program, beside other copies and beside our public headers. It is device code under nvcc as under NVRTC.
class Amalgam {
 public:
  explicit Amalgam(std::string_view file) { append(file); }

  /// Goes before the namespace.
  const std::string& system_includes() const { return system_includes_; }
  const std::string& code() const { return code_; }
  /// Goes after the last use of a macro.
  std::string undefinitions() const;

  /// What the macros' names begin with in place of "WARPFUSE_".
  static constexpr std::string_view kMacroPrefix = "EXPORTED_FIELD_";

 private:
  void append(std::string_view file);

  std::set<std::string, std::less<>> files_;
  std::set<std::string> macros_;
  std::string system_includes_;
  std::string code_;
};

}  // namespace warpfuse::field
