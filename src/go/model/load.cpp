#include "base/parse_number.h"
#include "go/model/file_layout.h"
#include "io/bytes.h"
#include "io/gzip.h"

namespace warpfuse::go {
namespace {

class Input {
 public:
  static constexpr int kEnd = std::char_traits<char>::eof();

  explicit Input(const std::filesystem::path& path) : buffer_(path) {}

  int next() { return buffer_.sbumpc(); }
  int peek() { return buffer_.sgetc(); }
  /// The byte that `next` has just given.
  void put_back() { buffer_.sungetc(); }

  void read(void* destination, size_t bytes) {
    const auto count = static_cast<std::streamsize>(bytes);
    if (buffer_.sgetn(static_cast<char*>(destination), count) != count) throw FileError(io::kTruncated);
  }

 private:
  io::InflatingBuffer buffer_;
};

class ReadingTape {
 public:
  static constexpr bool kFills = true;

  explicit ReadingTape(const std::filesystem::path& path) : input_(path) { skip_byte_order_mark(); }

  void field(std::string& text) { text = word(); }
  void field(int& value) { value = number<int>(); }
  void field(float& value) { value = number<float>(); }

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
        for (float& value : std::span(values).subspan(done)) field(value);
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
    if (input_.peek() == Input::kEnd) throw FileError("the file is empty");
    for (const int byte : {0xef, 0xbb, 0xbf}) {
      if (input_.peek() != byte) break;
      input_.next();
    }
  }

  int next_past_space() {
    int byte = input_.next();
    while (is_space(byte)) byte = input_.next();
    return byte;
  }

  int peek_past_space() {
    const int byte = next_past_space();
    if (byte != Input::kEnd) input_.put_back();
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
  Number number() {
    const std::string_view text = word();
    if (const std::optional<Number> exact = parse_number<Number>(text)) return *exact;
    // That refuses what rounds to zero or to infinity.
    if constexpr (std::is_floating_point_v<Number>) {
      if (const std::optional<double> wide = parse_number<double>(text)) return static_cast<Number>(*wide);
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
