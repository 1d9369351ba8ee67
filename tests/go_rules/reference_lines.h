// Reads the reference answers for Go. A test that includes this links ZLIB::ZLIB and nlohmann_json.
#pragma once

#include <zlib.h>

#include <array>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/files.h"
#include "warpfuse/base/error.h"

namespace warpfuse::testing {

/// The records of a gzipped JSON Lines file, by its path below go/. None if that folder is absent.
inline std::vector<nlohmann::json> go_reference_lines(const std::filesystem::path& name) {
  const auto directory = reference_directory();
  if (!directory || !std::filesystem::exists(*directory / "go")) return {};
  const std::string path = (*directory / "go" / name).string();
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw FileError("cannot open " + path);

  std::stringstream text;
  std::array<char, 1 << 16> buffer{};
  for (int bytes = 0; (bytes = gzread(file.get(), buffer.data(), buffer.size())) != 0;) {
    if (bytes < 0) throw FileError("cannot decompress " + path);
    text.write(buffer.data(), bytes);
  }
  std::vector<nlohmann::json> records;
  for (std::string line; std::getline(text, line);) records.push_back(nlohmann::json::parse(line));
  return records;
}

}  // namespace warpfuse::testing
