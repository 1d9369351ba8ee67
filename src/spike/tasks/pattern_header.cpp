#include "spike/tasks/pattern_header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/json_text.h"
#include "base/text.h"
#include "spike/model/names.h"
#include "spike/tasks/layers.h"

namespace warpfuse::spike {
namespace {

using Indices = std::vector<int64_t>;

/// With which emergent marks a column of numbers, and one of text.
constexpr std::string_view kNumberMarks = "%#|@^";
constexpr char kTextMark = '$';

/// Of one column of values.
struct Heading {
  int layer = 0;
  size_t cell = 0;
  Indices indices;
  /// Emergent's columns, as in %Input[2:0,0]<2:5,5>, of which the first states the shape.
  bool is_emergent = false;
  Indices shape;
};

/// Nothing if there is more to `text` than numbers and punctuation.
std::optional<Indices> numbers_in(std::string text) {
  const auto is_punctuation = [](char letter) {
    return std::string_view("[]()<>:,._-").find(letter) != std::string_view::npos;
  };
  std::ranges::replace_if(text, is_punctuation, ' ');
  Indices numbers;
  for (const std::string& word : split(text, ' ')) {
    if (word.empty()) continue;
    const std::optional<int64_t> number = whole_number(word);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<Heading> heading_of_layer(std::string_view suffix, int layer) {
  const size_t shape_start = std::min(suffix.find('<'), suffix.size());
  const std::optional<Indices> indices = numbers_in(std::string(suffix.substr(0, shape_start)));
  const std::optional<Indices> shape = numbers_in(std::string(suffix.substr(shape_start)));
  if (!indices || !shape) return std::nullopt;
  Heading heading = {layer, 0, *indices, suffix.find(':') != std::string_view::npos, *shape};
  // Both of emergent's lists start with their length.
  for (Indices* list : {&heading.indices, &heading.shape}) {
    if (heading.is_emergent && !list->empty()) list->erase(list->begin());
  }
  return heading;
}

/// Of the layers that it could be for, takes the one with the longest name, and then the one spelt the same.
std::optional<Heading> parse_heading(std::string_view text, const Model& model) {
  // Ample for a name, its indices and a shape.
  constexpr size_t kLongestHeading = 256;
  if (text.size() > kLongestHeading) return std::nullopt;
  if (!text.empty() && kNumberMarks.find(text.front()) != std::string_view::npos) text.remove_prefix(1);
  std::optional<Heading> best;
  std::pair<size_t, bool> best_fit;
  for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
    const std::string& name = model.layers[layer].name;
    const std::pair fit(name.size(), text.starts_with(name));
    if (fit <= best_fit || !equal_in_any_case(text.substr(0, name.size()), name)) continue;
    if (std::optional<Heading> heading = heading_of_layer(text.substr(name.size()), layer)) {
      best = std::move(heading);
      best_fit = fit;
    }
  }
  return best;
}

bool is_name_heading(std::string_view text) {
  if (text.starts_with(kTextMark)) text.remove_prefix(1);
  return equal_in_any_case(text, "name") || equal_in_any_case(text, "pattern");
}

/// Lays out one layer's columns.
class ColumnOrder {
 public:
  ColumnOrder(const Layer& layer, std::vector<Heading> headings, const std::string& place)
      : layer_(layer), headings_(std::move(headings)), place_(place) {}

  std::vector<size_t> cells() {
    if (headings_.size() == 1 && headings_[0].indices.empty()) return {headings_[0].cell};
    if (std::ssize(headings_) != layer_.units()) {
      refuse(fmt::format("there are {} columns", headings_.size()));
    }
    const bool is_emergent = headings_[0].is_emergent;
    const Indices shape = is_emergent ? emergent_shape() : sort_by_indices();
    std::vector<size_t> found(headings_.size());
    const bool is_sheet = is_sheet_of_pools(shape);
    if (!is_sheet && !is_own_shape(shape)) refuse(fmt::format("the columns make {}", fmt::join(shape, "x")));
    for (int at = 0; at < layer_.units(); ++at) found[is_sheet ? unit_on_sheet(at) : at] = headings_[at].cell;
    return found;
  }

 private:
  [[noreturn]] void refuse(const std::string& finding) const {
    throw ShapeError(fmt::format("{}: the layer {} has {} units ({}), but {}", place_, layer_.name,
                                 layer_.units(), fmt::join(layer_.shape, "x"), finding));
  }

  /// Emergent goes by the order of the columns alone. Their indices count the last dimension fastest, or in
  /// older files the first, so any other order means that columns have been moved.
  Indices emergent_shape() const {
    const auto backwards = [](const Heading& heading) {
      return Indices(heading.indices.rbegin(), heading.indices.rend());
    };
    const auto end = headings_.end();
    if (std::ranges::adjacent_find(headings_, std::greater_equal(), &Heading::indices) != end &&
        std::ranges::adjacent_find(headings_, std::greater_equal(), backwards) != end) {
      refuse("its columns are out of order or repeated");
    }
    return headings_[0].shape;
  }

  /// Returns the shape that the indices fill, whether they count from 0 or from 1.
  Indices sort_by_indices() {
    std::ranges::stable_sort(headings_, {}, &Heading::indices);
    const Indices& first = headings_.front().indices;
    const Indices& last = headings_.back().indices;
    if (last.empty()) return {};
    Indices expected = first;
    for (const Heading& heading : headings_) {
      if (heading.indices != expected || last.size() != first.size() || std::ranges::max(first) > 1) {
        refuse(fmt::format("its column [{}] is out of place: one is missing or repeated",
                           fmt::join(heading.indices, ",")));
      }
      for (size_t axis = expected.size(); axis-- > 0; expected[axis] = first[axis]) {
        if (expected[axis]++ < last[axis]) break;
      }
    }
    Indices shape;
    for (size_t axis = 0; axis < first.size(); ++axis) shape.push_back(last[axis] - first[axis] + 1);
    return shape;
  }

  /// A plain list of units fits any layer.
  bool is_own_shape(Indices shape) const {
    if (shape.empty() || shape == Indices{layer_.units()}) return true;
    Indices own(layer_.shape.begin(), layer_.shape.end());
    std::erase(shape, 1);
    std::erase(own, 1);
    return shape == own;
  }

  /// Rows and columns of units that run across the pools.
  bool is_sheet_of_pools(const Indices& shape) const {
    const std::vector<int>& own = layer_.shape;
    return own.size() == 4 && shape == Indices{int64_t{own[0]} * own[2], int64_t{own[1]} * own[3]};
  }

  int unit_on_sheet(int at) const {
    const std::vector<int>& own = layer_.shape;
    const int row = at / (own[1] * own[3]);
    const int column = at % (own[1] * own[3]);
    const int pool = row / own[2] * own[1] + column / own[3];
    return (pool * own[2] + row % own[2]) * own[3] + column % own[3];
  }

  const Layer& layer_;
  std::vector<Heading> headings_;
  const std::string& place_;
};

[[noreturn]] void refuse_heading(const std::string& finding, const Model& model, const std::string& place) {
  std::vector<std::string_view> names;
  for (const Layer& layer : model.layers) {
    if (takes_input(layer)) names.emplace_back(layer.name);
  }
  throw ShapeError(
      fmt::format("{}: {}; the layers of {} that take patterns are: {}. A heading that starts "
                  "with $ marks a column of notes",
                  place, finding, model.name, fmt::join(names, ", ")));
}

}  // namespace

bool names_a_layer(std::string_view heading, const Model& model) {
  return parse_heading(heading, model).has_value();
}

PatternHeader::PatternHeader(std::span<const std::string> headings, const Model& model,
                             const std::string& place) {
  std::map<int, std::vector<Heading>> by_layer;
  for (size_t cell = 0; cell < headings.size(); ++cell) {
    const std::string& text = headings[cell];
    // Columns without a heading are margins or the row numbers of a data frame.
    if (text.empty() || equal_in_any_case(text, "_H:")) continue;
    std::optional<Heading> heading = parse_heading(text, model);
    if (heading && takes_input(model.layers[heading->layer])) {
      heading->cell = cell;
      by_layer[heading->layer].push_back(std::move(*heading));
    } else if (is_name_heading(text)) {
      name_cell = name_cell.value_or(cell);
    } else if (!text.starts_with(kTextMark)) {
      refuse_heading(fmt::format("the column '{}' is for {}", abridged(text),
                                 heading ? "a layer without input" : "no known layer"),
                     model, place);
    }
  }
  if (by_layer.empty()) refuse_heading("no column is for a layer", model, place);
  for (auto& [layer, columns] : by_layer) {
    sources.push_back({layer, ColumnOrder(model.layers[layer], std::move(columns), place).cells()});
  }
}

}  // namespace warpfuse::spike
