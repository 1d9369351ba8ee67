// Text that is too large to keep whole, on its way to or from a file that may be gzipped.
#pragma once

#define ZLIB_CONST
#include <zlib.h>

#include <filesystem>
#include <memory>
#include <streambuf>
#include <string>
#include <string_view>

namespace warpfuse::spike {

/// Inflates the file if it is gzipped. Throws FileError, also once it has given more than `max_bytes`.
class InflatingBuffer : public std::streambuf {
 public:
  InflatingBuffer(const std::filesystem::path& path, int64_t max_bytes);

 protected:
  int_type underflow() override;

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  int64_t max_bytes_;
  int64_t given_bytes_ = 0;
  std::string piece_;
};

class Deflater {
 public:
  Deflater();
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater();

  /// Appends to `gzipped`. `text` must be below 4 GiB.
  void add(std::string_view text, bool is_last, std::string& gzipped);

 private:
  z_stream stream_{};
};

}  // namespace warpfuse::spike
