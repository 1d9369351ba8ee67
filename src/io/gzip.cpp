#include "io/gzip.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "io/bytes.h"

namespace warpfuse::io {
namespace {

constexpr size_t kGzipPieceBytes = 64 << 10;

}  // namespace

InflatingBuffer::InflatingBuffer(const std::filesystem::path& path, int64_t max_bytes,
                                 std::string limit_reason)
    : file_(nullptr, gzclose),
      max_bytes_(max_bytes),
      limit_reason_(std::move(limit_reason)),
      piece_(kGzipPieceBytes, '\0') {
  file_.reset(gzopen(path.string().c_str(), "rb"));
  if (!file_) throw FileError(std::generic_category().message(errno));
}

InflatingBuffer::int_type InflatingBuffer::underflow() {
  const int count = gzread(file_.get(), piece_.data(), kGzipPieceBytes);
  if (count <= 0) {
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw FileError(std::generic_category().message(errno));
    if (status == Z_BUF_ERROR) throw FileError(kTruncated);
    if (status != Z_OK) throw_damaged("gzip", zError(status));
    return traits_type::eof();
  }
  given_bytes_ += count;
  if (given_bytes_ > max_bytes_)
    throw FileError(fmt::format("it holds more than the {} bytes {}", max_bytes_, limit_reason_));
  setg(piece_.data(), piece_.data(), piece_.data() + count);
  return traits_type::to_int_type(piece_.front());
}

Deflater::Deflater(bool finds_repeats) : stream_(std::make_unique<z_stream>()) {
  constexpr int kGzipWindowBits = MAX_WBITS + 16;
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, MAX_MEM_LEVEL,
                   finds_repeats ? Z_DEFAULT_STRATEGY : Z_HUFFMAN_ONLY) != Z_OK)
    throw std::bad_alloc();
}

Deflater::~Deflater() { deflateEnd(stream_.get()); }

void Deflater::add(std::string_view bytes, bool is_last, std::string& gzipped) {
  std::array<char, kGzipPieceBytes> piece;
  do {
    // zlib counts in 32 bits.
    const size_t offered = std::min(bytes.size(), kGzipPieceBytes);
    stream_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_->avail_in = offered;
    stream_->next_out = reinterpret_cast<Bytef*>(piece.data());
    stream_->avail_out = piece.size();
    deflate(stream_.get(), is_last && offered == bytes.size() ? Z_FINISH : Z_NO_FLUSH);
    bytes.remove_prefix(offered - stream_->avail_in);
    gzipped.append(piece.data(), piece.size() - stream_->avail_out);
  } while (!bytes.empty() || stream_->avail_out == 0);
}

}  // namespace warpfuse::io
