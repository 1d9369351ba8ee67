#include <zlib.h>

#include <iterator>
#include <memory>
#include <new>

#include "go/model/file_layout.h"
#include "io/bytes.h"

namespace warpfuse::go {
namespace {

class WritingTape {
 public:
  static constexpr bool kFills = false;

  explicit WritingTape(bool is_text) : is_text_(is_text) {}

  void field(const auto& value) { fmt::format_to(std::back_inserter(bytes_), "{}\n", value); }

  void array(const std::vector<float>& values, int64_t) {
    if (is_text_) {
      bytes_ += fmt::to_string(fmt::join(values, " "));
    } else {
      bytes_.append(kBinaryMark).append(io::bytes_of(std::span(values)));
    }
    bytes_ += '\n';
  }

  static void end() {}

  std::string_view bytes() const { return bytes_; }

 private:
  bool is_text_;
  std::string bytes_;
};

std::string gzipped(std::string_view bytes) {
  constexpr int kGzipWindowBits = MAX_WBITS + 16;
  z_stream stream{};
  // Weights do not repeat, so a search for matches would cost much and save little.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, MAX_MEM_LEVEL, Z_HUFFMAN_ONLY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> owner(&stream, deflateEnd);

  // zlib counts in 32 bits.
  constexpr size_t kPieceBytes = 1 << 20;
  std::string result;
  std::string piece(kPieceBytes, '\0');
  for (int status = Z_OK; status != Z_STREAM_END;) {
    const size_t offered = std::min(bytes.size(), kPieceBytes);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = deflate(&stream, offered == bytes.size() ? Z_FINISH : Z_NO_FLUSH);
    bytes.remove_prefix(offered - stream.avail_in);
    result.append(piece, 0, piece.size() - stream.avail_out);
  }
  return result;
}

}  // namespace

ModelFormat format_for(const std::filesystem::path& path) {
  const std::string name = path.filename().string();
  return {.is_text = name.ends_with(".txt") || name.ends_with(".txt.gz"),
          .is_gzipped = !name.ends_with(".txt") && !name.ends_with(".bin")};
}

void save_model(const std::filesystem::path& path, const Model& model, ModelFormat format) {
  check(model);
  WritingTape tape(format.is_text);
  FileLayout(tape).model(model);
  format.is_gzipped ? io::write_file(path, gzipped(tape.bytes())) : io::write_file(path, tape.bytes());
}

}  // namespace warpfuse::go
