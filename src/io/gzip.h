// Bytes that are too many to keep whole, on their way to or from a file that may be gzipped.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <streambuf>
#include <string>
#include <string_view>

struct gzFile_s;    // NOLINT(readability-identifier-naming)
struct z_stream_s;  // NOLINT(readability-identifier-naming)

namespace warpfuse::io {

/// Inflates the file or pipe if it is gzipped. Throws FileError, also once it has given more than
/// `max_bytes`: "it holds more than the N bytes `limit_reason`".
class InflatingBuffer : public std::streambuf {
 public:
  explicit InflatingBuffer(const std::filesystem::path& path, int64_t max_bytes = INT64_MAX,
                           std::string limit_reason = "that are the limit");

 protected:
  int_type underflow() override;

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  int64_t max_bytes_;
  std::string limit_reason_;
  int64_t given_bytes_ = 0;
  std::string piece_;
};

class Deflater {
 public:
  /// For data that does not repeat, a search for matches would cost much and save little.
  explicit Deflater(bool finds_repeats = true);
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater();

  /// Appends to `gzipped`.
  void add(std::string_view bytes, bool is_last, std::string& gzipped);

 private:
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace warpfuse::io
