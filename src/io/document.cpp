#include "io/document.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/bytes.h"

namespace warpfuse::io {
namespace {

using nlohmann::json;

/// Collects leaves as the parser meets them. Unlike building a tree, that can stop at a limit.
class Flattener {
 public:
  explicit Flattener(std::string_view format) : format_(format) {}

  Document take() { return std::move(document_); }

  bool null() { return skip(); }
  bool boolean(bool /*value*/) { return skip(); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) {
    if (bytes_ == nullptr || value > UINT8_MAX) return add(static_cast<int64_t>(value));
    bytes_->push_back(value);
    return true;
  }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  bool binary(json::binary_t& value) { return add(static_cast<Binary&&>(value)); }

  bool start_object(size_t /*size*/) { return enter(false); }
  bool key(std::string& key) {
    require(key.size() <= kMaxDocumentKeyBytes, "a key is too long");
    levels_.back().key = std::move(key);
    return true;
  }
  bool end_object() {
    levels_.pop_back();
    return true;
  }

  bool start_array(size_t /*size*/) {
    if (!levels_.empty() && levels_.back().key == "bytes" && bytes_ == nullptr) {
      bytes_ = &document_[levels_.back().path].emplace<Binary>();
    }
    return enter(true);
  }
  bool end_array() {
    bytes_ = nullptr;
    return end_object();
  }

  bool parse_error(size_t position, const std::string& /*token*/, const json::exception& error) {
    if (std::string_view(error.what()).find("unexpected end of input") != std::string_view::npos) {
      throw FileError(kTruncated);
    }
    throw_damaged(format_, fmt::format("at byte {}", position));
  }

 private:
  struct Level {
    std::string path;
    bool is_list;
    std::string key;
    int n_values = 0;
  };

  void require(bool holds, std::string_view otherwise) const {
    if (!holds) throw_damaged(format_, otherwise);
  }

  std::string next_path() {
    require(++n_values_ <= kMaxDocumentValues, fmt::format("it has more than {} values", kMaxDocumentValues));
    if (levels_.empty()) return {};
    Level& level = levels_.back();
    require(bytes_ == nullptr || !level.is_list, "a list of bytes holds something else");
    const std::string key = level.is_list ? std::to_string(level.n_values++) : level.key;
    return level.path.empty() ? key : level.path + "." + key;
  }

  bool enter(bool is_list) {
    require(levels_.size() < kMaxDocumentDepth,
            fmt::format("it is nested more than {} levels deep", kMaxDocumentDepth));
    levels_.push_back({next_path(), is_list});
    return true;
  }

  bool add(DocumentValue value) {
    document_[next_path()] = std::move(value);
    return true;
  }

  bool skip() {
    next_path();
    return true;
  }

  std::string_view format_;
  Document document_;
  std::vector<Level> levels_;
  Binary* bytes_ = nullptr;  // what the list that is open is filling
  int n_values_ = 0;
};

}  // namespace

Document decode_document(std::string_view bytes) {
  const auto first = load<uint8_t>(bytes, 0);
  const bool is_msgpack = (first & 0xF0) == 0x80 || first == 0xDE || first == 0xDF;
  if (!is_msgpack && !bytes.substr(std::min(bytes.find_first_not_of("\xEF\xBB\xBF \t\r\n"), bytes.size()))
                          .starts_with('{')) {
    throw FileError("it is neither a MessagePack map nor a JSON object; is this the right file?");
  }
  Flattener flattener(is_msgpack ? "MessagePack" : "JSON");
  json::sax_parse(bytes, &flattener, is_msgpack ? json::input_format_t::msgpack : json::input_format_t::json);
  return flattener.take();
}

std::string encode_msgpack(Document&& document) {
  json root;
  for (auto& [path, value] : document) {
    std::string pointer = "/" + path;
    std::ranges::replace(pointer, '.', '/');
    json& leaf = root[json::json_pointer(pointer)];
    if (auto* binary = std::get_if<Binary>(&value)) {
      leaf = json::binary(std::move(*binary));
    } else {
      std::visit([&](const auto& scalar) { leaf = scalar; }, value);
    }
  }
  std::string bytes;
  json::to_msgpack(root, bytes);
  return bytes;
}

}  // namespace warpfuse::io
