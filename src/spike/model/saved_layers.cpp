#include "spike/model/saved_layers.h"

#include <fmt/core.h>

#include <istream>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/parse_number.h"
#include "io/bytes.h"
#include "io/gzip.h"
#include "spike/model/names.h"

namespace warpfuse::spike {
namespace {

/// The objects and lists of a weights file.
enum class FilePart {
  kOutside,
  kNetwork,
  kLayers,
  kLayer,
  kMetaData,
  kUnits,
  kPaths,
  kPath,
  kReceivers,
  kReceiver,
  kSenders,
  kWeights,
  kSlowWeights,
  kUnitValues,
  kOther,
};

struct Nesting {
  FilePart outer;
  /// Empty for any.
  std::string_view key;
  bool is_list;
  FilePart inner;
};

constexpr auto kNestings = std::to_array<Nesting>({
    {FilePart::kOutside, "", false, FilePart::kNetwork},
    {FilePart::kNetwork, "Layers", true, FilePart::kLayers},
    {FilePart::kLayers, "", false, FilePart::kLayer},
    {FilePart::kLayer, "MetaData", false, FilePart::kMetaData},
    {FilePart::kLayer, "Units", false, FilePart::kUnits},
    {FilePart::kLayer, "Paths", true, FilePart::kPaths},
    {FilePart::kUnits, "", true, FilePart::kUnitValues},
    {FilePart::kPaths, "", false, FilePart::kPath},
    {FilePart::kPath, "Rs", true, FilePart::kReceivers},
    {FilePart::kReceivers, "", false, FilePart::kReceiver},
    {FilePart::kReceiver, "Si", true, FilePart::kSenders},
    {FilePart::kReceiver, "Wt", true, FilePart::kWeights},
    {FilePart::kReceiver, "Wt1", true, FilePart::kSlowWeights},
});

/// Takes the events of nlohmann's SAX parser, since a tree of the whole file would be many times its size.
class SavedLayerReader {
 public:
  using Json = nlohmann::json;

  explicit SavedLayerReader(const std::function<void(SavedLayer&)>& take) : take_(take) {}

  bool start_object(size_t /*size*/) { return enter(false); }
  bool start_array(size_t /*size*/) { return enter(true); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }
  bool key(std::string& key) {
    key_ = std::move(key);
    return true;
  }

  bool number_integer(int64_t value) { return number(static_cast<double>(value)); }
  bool number_unsigned(uint64_t value) { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) { return number(value); }
  bool null() { return not_a_number(); }
  bool boolean(bool /*value*/) { return not_a_number(); }
  bool binary(Json::binary_t& /*value*/) { return not_a_number(); }

  bool string(std::string& text) {
    if (is_at(FilePart::kLayer, "Layer")) layer_.name = text;
    if (is_at(FilePart::kPath, "From")) layer_.paths.back().sender = text;
    if (parts_.back() != FilePart::kMetaData) return not_a_number();
    return number(parse_number<float>(text).value_or(std::numeric_limits<float>::quiet_NaN()));
  }

  static bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) {
    const std::string message = error.what();  // "[json.exception.KIND.ID] TEXT"
    io::throw_damaged("JSON", abridged(message.substr(message.find(' ') + 1), 160));
  }

  /// To start a message with.
  std::string place() const {
    return layer_.name.empty() ? "" : fmt::format("layer {}: ", in_quotes(layer_.name));
  }

 private:
  bool is_at(FilePart part, std::string_view key) const {
    return parts_.back() == part && equal_in_any_case(key_, key);
  }
  PathWeights& weights() { return layer_.paths.back().weights; }

  [[noreturn]] void refuse_receiver(std::string_view reason) {
    throw FileError(fmt::format("receiver {} of the pathway from {} {}", weights().first_synapses.size() - 1,
                                in_quotes(layer_.paths.back().sender), reason));
  }

  bool enter(bool is_list) {
    constexpr size_t kMaxFields = 64;
    not_a_number();
    if (parts_.size() > kMaxJsonDepth || layer_.paths.size() > kMaxPaths ||
        layer_.unit_values.size() > kMaxFields)
      throw FileError("it does not have the layout of a weights file");
    const auto* nesting = std::ranges::find_if(kNestings, [&](const Nesting& each) {
      return each.is_list == is_list && is_at(each.outer, each.key.empty() ? key_ : each.key);
    });
    const FilePart part = parts_.emplace_back(nesting == kNestings.end() ? FilePart::kOther : nesting->inner);
    if (part == FilePart::kPath) layer_.paths.emplace_back();
    if (part == FilePart::kUnitValues) values_ = &layer_.unit_values[key_];
    if (part == FilePart::kWeights) values_ = &weights().weights;
    if (part == FilePart::kSlowWeights) values_ = &weights().slow_weights;
    return true;
  }

  bool leave() {
    if (parts_.back() == FilePart::kReceiver) {
      PathWeights& w = weights();
      if (w.weights.size() != w.senders.size() ||
          (!w.slow_weights.empty() && w.slow_weights.size() != w.senders.size()))
        refuse_receiver("has lists Si, Wt and Wt1 of different lengths");
      w.first_synapses.push_back(std::ssize(w.senders));
    }
    if (parts_.back() == FilePart::kLayer) {
      SavedLayer layer = std::exchange(layer_, {});
      take_(layer);
    }
    parts_.pop_back();
    return true;
  }

  bool number(double value) {
    switch (parts_.back()) {
      case FilePart::kWeights:
      case FilePart::kSlowWeights:
      case FilePart::kUnitValues: values_->push_back(static_cast<float>(value)); break;
      case FilePart::kSenders:
        if (value < 0 || value >= kMaxNeurons || value != static_cast<int32_t>(value))
          refuse_receiver(fmt::format("has the sender {}", value));
        weights().senders.push_back(static_cast<int32_t>(value));
        break;
      case FilePart::kMetaData: layer_.values[key_] = static_cast<float>(value); break;
      default:
        if (is_at(FilePart::kReceiver, "Ri") &&
            value != static_cast<double>(weights().first_synapses.size() - 1))
          refuse_receiver(fmt::format("has the number {}, but all receivers must be there, in order", value));
    }
    return true;
  }

  bool not_a_number() const {
    if (parts_.back() >= FilePart::kSenders && parts_.back() <= FilePart::kUnitValues)
      throw FileError(fmt::format("the list {} holds something that is not a number", in_quotes(key_)));
    return true;
  }

  const std::function<void(SavedLayer&)>& take_;
  std::vector<FilePart> parts_ = {FilePart::kOutside};
  std::string key_;
  SavedLayer layer_;
  std::vector<float>* values_ = nullptr;
};

}  // namespace

void read_saved_layers(const std::filesystem::path& path, int64_t max_bytes,
                       const std::function<void(SavedLayer&)>& take) {
  SavedLayerReader reader(take);
  try {
    io::InflatingBuffer buffer(path, max_bytes, "that this model could need");
    std::istream text(&buffer);
    nlohmann::json::sax_parse(text, &reader, nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
  } catch (const FileError& error) {
    throw FileError(fmt::format("cannot read '{}': {}{}", path.string(), reader.place(), error.what()));
  }
}

}  // namespace warpfuse::spike
