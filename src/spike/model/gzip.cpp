#include "spike/model/gzip.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "io/bytes.h"

namespace warpfuse::spike {
namespace {

constexpr size_t kGzipPieceBytes = 64 << 10;

}  // namespace

InflatingBuffer::InflatingBuffer(const std::filesystem::path& path, int64_t max_bytes)
    : file_(nullptr, gzclose), max_bytes_(max_bytes), piece_(kGzipPieceBytes, '\0') {
  file_.reset(gzopen(path.string().c_str(), "rb"));
  if (!file_) throw FileError(std::generic_category().message(errno));
}

InflatingBuffer::int_type InflatingBuffer::underflow() {
  const int count = gzread(file_.get(), piece_.data(), kGzipPieceBytes);
  if (count <= 0) {
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw FileError(std::generic_category().message(errno));
    if (status == Z_BUF_ERROR) throw FileError(io::kTruncated);
    if (status != Z_OK) io::throw_damaged("gzip", zError(status));
    return traits_type::eof();
  }
  given_bytes_ += count;
  if (given_bytes_ > max_bytes_)
    throw FileError(fmt::format("it holds more than the {} bytes that this model could need", max_bytes_));
  setg(piece_.data(), piece_.data(), piece_.data() + count);
  return traits_type::to_int_type(piece_.front());
}

Deflater::Deflater() {
  constexpr int kGzipWindowBits = MAX_WBITS + 16;
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) !=
      Z_OK)
    throw std::bad_alloc();
}

Deflater::~Deflater() { deflateEnd(&stream_); }

void Deflater::add(std::string_view text, bool is_last, std::string& gzipped) {
  std::array<char, kGzipPieceBytes> piece;
  stream_.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream_.avail_in = text.size();
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream_.avail_out = piece.size();
    deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH);
    gzipped.append(piece.data(), piece.size() - stream_.avail_out);
  } while (stream_.avail_out == 0);
}

}  // namespace warpfuse::spike
