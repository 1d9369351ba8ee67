#include <iterator>

#include "go/model/file_layout.h"
#include "io/bytes.h"
#include "io/gzip.h"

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
  std::string result;
  io::Deflater(/*finds_repeats=*/false).add(bytes, /*is_last=*/true, result);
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
