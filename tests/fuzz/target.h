// A parser, as libFuzzer and the ordinary tests both see it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuse::fuzz {

/// Defining one, as a constant in a file of this folder, registers it.
struct Target {
  using Read = void(std::string_view bytes);
  using Seeds = std::vector<std::string>();

  Target(std::string name, Read* read, Seeds* seeds);

  /// Whether `read` takes the bytes. Any exception but an Error with a message is a fault, and escapes.
  bool accepts(std::string_view bytes) const;

  std::string name;
  /// Parses the bytes, and uses the result a little: what a parser lets through must be safe to use.
  Read* read;
  /// Small, valid inputs that between them take every branch of the format.
  Seeds* seeds;
};

/// Those that are linked into this program.
const std::vector<const Target*>& targets();

/// A place in a temporary folder of this process.
std::filesystem::path scratch_path(const std::filesystem::path& name = "input");
/// For readers that take a path.
std::filesystem::path as_file(std::string_view bytes, const std::filesystem::path& name = "input");
/// The bytes of a file that a writer has made, or of one in the project, whose root is the working folder.
std::string contents_of(const std::filesystem::path& path);

}  // namespace warpfuse::fuzz
