#include "go/model/file_layout.h"

namespace warpfuse::go {
namespace {

struct CheckingTape {
  static constexpr bool kFills = false;

  static void field(const std::string& word) {
    if (!word.empty() && word.size() <= kMaxWordBytes && std::all_of(word.begin(), word.end(), is_word_byte))
      return;
    throw Error(
        fmt::format("the name '{}' must be 1 to {} ASCII characters without spaces", word, kMaxWordBytes));
  }
  static void field(int) {}
  static void field(float) {}
  static void array(const std::vector<float>&, int64_t) {}
  static void end() {}
};

}  // namespace

void check(const Model& model) {
  try {
    CheckingTape tape;
    FileLayout(tape).model(model);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot use the model '{}': {}", model.header.name, error.what()));
  }
}

}  // namespace warpfuse::go
