#include <zlib.h>

#include <cerrno>
#include <charconv>
#include <memory>
#include <system_error>

#include "go/model/file_layout.h"
#include "io/bytes.h"

namespace warpfuse::go {
namespace {

/// The bytes of a file or a pipe, inflated as they are needed if it is gzipped.
class Input {
 public:
  static constexpr int kEnd = -1;

  explicit Input(const std::filesystem::path& path) : file_(gzopen(path.string().c_str(), "rb"), gzclose) {
    if (!file_) throw FileError(std::generic_category().message(errno));
    // zlib inflates straight into the caller's memory only for reads of at least twice this size.
    gzbuffer(file_.get(), 32 << 10);
  }

  int next() {
    const int byte = gzgetc(file_.get());
    if (byte == kEnd) check_stream();
    return byte;
  }

  void put_back(int byte) { gzungetc(byte, file_.get()); }

  void read(void* destination, size_t bytes) {
    if (gzfread(destination, 1, bytes, file_.get()) == bytes) return;
    check_stream();
    throw FileError(io::kTruncated);
  }

 private:
  void check_stream() {
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw FileError(std::generic_category().message(errno));
    if (status == Z_BUF_ERROR) throw FileError(io::kTruncated);
    if (status != Z_OK) io::throw_damaged("gzip", zError(status));
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

class ReadingTape {
 public:
  static constexpr bool kFills = true;

  explicit ReadingTape(const std::filesystem::path& path) : input_(path) { skip_byte_order_mark(); }

  void field(std::string& text) { text = word(); }
  void field(int& number) { parse(number); }
  void field(float& number) { parse(number); }

  void array(std::vector<float>& values, int64_t size) {
    const bool is_binary = peek_past_space() == kBinaryMark[0];
    if (is_binary) {
      std::string mark(kBinaryMark.size(), ' ');
      input_.read(mark.data(), mark.size());
      if (mark != kBinaryMark)
        throw FileError("its weights are neither text nor binary; the file is damaged");
    }
    // Growing in steps keeps a false size from costing memory. Published networks need one step a layer.
    constexpr int64_t kFirstStep = 4 << 20;
    for (int64_t done = 0; done < size; done = std::ssize(values)) {
      const int64_t step = std::min(size - done, std::max(done, kFirstStep));
      values.reserve(done + step);
      values.resize(done + step);
      if (is_binary) {
        input_.read(&values[done], step * sizeof(float));
      } else {
        for (float& value : std::span(values).subspan(done)) parse(value);
      }
    }
  }

  /// Reading to the end also makes zlib compare the checksum.
  void end() {
    if (peek_past_space() != Input::kEnd)
      throw FileError("more follows this last layer; the file is damaged");
  }

 private:
  static bool is_space(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

  void skip_byte_order_mark() {
    const int first = input_.next();
    if (first == Input::kEnd) throw FileError("the file is empty");
    if (first != 0xef || input_.next() != 0xbb || input_.next() != 0xbf) input_.put_back(first);
  }

  int next_past_space() {
    int byte = input_.next();
    while (is_space(byte)) byte = input_.next();
    return byte;
  }

  int peek_past_space() {
    const int byte = next_past_space();
    if (byte != Input::kEnd) input_.put_back(byte);
    return byte;
  }

  /// Valid until the next call.
  std::string_view word() {
    size_t length = 0;
    for (int byte = next_past_space(); byte != Input::kEnd && !is_space(byte); byte = input_.next()) {
      if (length == word_.size() || !is_word_byte(static_cast<char>(byte)))
        throw FileError("a name or a number was expected; the file is damaged, or is not a KataGo model");
      word_[length++] = static_cast<char>(byte);
    }
    if (length == 0) throw FileError(io::kTruncated);
    return {word_.data(), length};
  }

  template <class Number>
  static bool parse_all(std::string_view text, Number& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && end == text.data() + text.size();
  }

  template <class Number>
  void parse(Number& number) {
    const std::string_view text = word();
    if (parse_all(text, number)) return;
    // from_chars refuses what rounds to zero or to infinity.
    if (double wide = 0; std::is_floating_point_v<Number> && parse_all(text, wide)) {
      number = static_cast<Number>(wide);
      return;
    }
    if (peek_past_space() == Input::kEnd) throw FileError(io::kTruncated);
    throw FileError(
        fmt::format("'{}' is not the number expected; the file is damaged, or is not a KataGo model", text));
  }

  Input input_;
  std::array<char, kMaxWordBytes> word_{};
};

}  // namespace

Model load_model(const std::filesystem::path& path) {
  return io::naming_file(path, [&] {
    ReadingTape tape(path);
    Model model;
    FileLayout(tape).model(model);
    return model;
  });
}

}  // namespace warpfuse::go
