// Every number is written so that it reads back exactly, where emer/axon keeps four digits.
#include <fmt/compile.h>
#include <fmt/format.h>

#include <optional>

#include "io/gzip.h"
#include "spike/model/json_entry.h"
#include "spike/model/names.h"
#include "spike/model/weight_fields.h"
#include "warpfuse/io/file.h"

namespace warpfuse::spike {
namespace {

class WeightsWriter {
 public:
  WeightsWriter(const Model& model, const Weights& weights, bool is_gzipped)
      : model_(model), weights_(weights) {
    if (is_gzipped) deflater_.emplace();
  }

  std::string bytes() && {
    print("{{\n\"Network\": {},\n\"Layers\": [", json_string(model_.name));
    for (int layer = 0; layer < std::ssize(model_.layers); ++layer) print_layer(layer);
    print("]\n}}\n");
    flush(true);
    return std::move(bytes_);
  }

 private:
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(fmt::appender(text_), format, std::forward<Args>(args)...);
  }

  /// Before each item of a list or an object.
  void separate() {
    const char last = text_[text_.size() - 1];
    if (last != '[' && last != '{') text_.push_back(',');
  }

  template <class T>
  void print_list(std::string_view key, std::span<const T> values) {
    constexpr size_t kPieceBytes = 1 << 20;
    separate();
    if (text_.size() > kPieceBytes) flush(false);
    print("\"{}\": [", key);
    for (const T value : values) {
      separate();
      fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}"), value);
    }
    print("]");
  }

  void print_layer(int layer) {
    const LayerWeights& weights = weights_.layers[layer];
    separate();
    print("\n{{\"Layer\": {},\n \"MetaData\": {{", json_string(model_.layers[layer].name));
    for (const auto& field : kLayerFields) {
      separate();
      print(R"("{}": "{}")", field.name, weights.*field.member);
    }
    print("}},\n \"Units\": {{");
    for (const auto& field : kUnitFields)
      if (field.is_saved) print_list(field.name, std::span(weights.*field.member));
    print("}},\n \"Paths\": [");
    for (size_t path = 0; path < model_.paths.size(); ++path)
      if (model_.paths[path].receiver == layer) print_path(model_.paths[path], weights_.paths[path]);
    print("]}}");
  }

  void print_path(const Path& path, const PathWeights& weights) {
    separate();
    print("\n  {{\"From\": {}, \"Rs\": [", json_string(model_.layers[path.sender].name));
    for (int receiver = 0; receiver < model_.layers[path.receiver].units(); ++receiver) {
      const int64_t first = weights.first_synapses[receiver];
      const int64_t count = weights.first_synapses[receiver + 1] - first;
      separate();
      print("\n   {{\"Ri\": {}, \"N\": {}", receiver, count);
      print_list("Si", std::span(weights.senders).subspan(first, count));
      print_list("Wt", std::span(weights.weights).subspan(first, count));
      print_list("Wt1", std::span(weights.slow_weights).subspan(first, count));
      print("}}");
    }
    print("]}}");
  }

  void flush(bool is_last) {
    const std::string_view text(text_.data(), text_.size());
    if (deflater_) {
      deflater_->add(text, is_last, bytes_);
    } else {
      bytes_ += text;
    }
    text_.clear();
  }

  const Model& model_;
  const Weights& weights_;
  std::optional<io::Deflater> deflater_;
  fmt::memory_buffer text_;
  std::string bytes_;
};

}  // namespace

void write_weights(const std::filesystem::path& path, const Model& model, const Weights& weights) {
  check(model, weights);
  const io::OutputFile file(path);
  file.publish(WeightsWriter(model, weights, equal_in_any_case(path.extension().string(), ".gz")).bytes());
}

}  // namespace warpfuse::spike
