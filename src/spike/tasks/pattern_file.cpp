#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/json_text.h"
#include "base/parse_number.h"
#include "spike/tasks/delimited_text.h"
#include "spike/tasks/pattern_header.h"
#include "warpfuse/io/file.h"
#include "warpfuse/spike/task.h"

namespace warpfuse::spike {
namespace {

constexpr int64_t kMaxPatternFileBytes = int64_t{1} << 30;
constexpr std::string_view kSpreadsheetErrors[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                                   "#NUM!",   "#REF!", "#VALUE!"};

bool is_digit(unsigned char letter) { return std::isdigit(letter) != 0; }

/// A sum of several rows that goes beyond a unit's full activity is a spreadsheet's, and no pattern.
bool ends_with_totals(const PatternTable& table) {
  bool exceeds_one = false;
  for (const auto& [layer, values] : table.columns) {
    const size_t units = values.size() / table.names.size();
    const size_t last_row = values.size() - units;
    for (size_t unit = 0; unit < units; ++unit) {
      double sum = 0;
      for (size_t at = unit; at < last_row; at += units) sum += values[at];
      if (std::abs(sum - values[last_row + unit]) > 0.01) return false;
      exceeds_one = exceeds_one || sum > 1;
    }
  }
  return exceeds_one && table.names.size() > 2;
}

class PatternFile {
 public:
  PatternFile(std::string_view text, const std::string& origin, const Model& model)
      : model_(model),
        origin_(origin),
        text_(text, origin),
        headings_(find_headings()),
        header_(headings_, model, text_.place()) {}

  PatternTable read() {
    PatternTable table;
    for (const PatternHeader::Source& source : header_.sources) table.columns.push_back({source.layer});
    while (const std::optional<std::string_view> line = text_.peek()) {
      if (is_comment(*line)) {
        text_.skip_line();
      } else if (const std::vector<std::string> row = text_.record(); !row.empty()) {
        add_row(row, table);
      }
    }
    if (table.names.empty()) throw FileError(fmt::format("{} has a header but no patterns", origin_));
    if (ends_with_totals(table)) {
      throw FileError(fmt::format("{}: the last row is the total of the others; remove it", origin_));
    }
    return table;
  }

 private:
  /// Passes over comments and titles. A heading may itself start with #, which is how emergent marks doubles.
  std::vector<std::string> find_headings() {
    while (const std::optional<std::string_view> line = text_.peek()) {
      if (line->starts_with('#') && !names_a_layer(line->substr(0, line->find_first_of("\t;,")), model_)) {
        text_.skip_line();
        continue;
      }
      std::vector<std::string> cells = text_.heading_record();
      const auto filled = std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
      if (filled > 1 || (filled == 1 && names_a_layer(cells.back(), model_))) return cells;
      if (filled == 1 && title_.empty()) title_ = cells.back();
    }
    throw FileError(
        fmt::format("{} has no header that names a layer of {}{}; one looks like: Name,Input_0,Input_1",
                    origin_, model_.name, title_.empty() ? "" : ", only '" + abridged(title_) + "'"));
  }

  /// A row may be named #1, or start with a formula that has failed.
  bool is_comment(std::string_view line) const {
    const bool is_name = header_.name_cell == 0 && line.size() > 1 && is_digit(line[1]);
    const auto starts_line = [&](std::string_view word) { return line.starts_with(word); };
    return line.starts_with('#') && !is_name && std::ranges::none_of(kSpreadsheetErrors, starts_line);
  }

  void add_row(const std::vector<std::string>& row, PatternTable& table) const {
    if (row.size() > headings_.size()) {
      throw ShapeError(fmt::format("{}: there are {} cells, but the header has {}", text_.place(), row.size(),
                                   headings_.size()));
    }
    const size_t name_cell = header_.name_cell.value_or(row.size());
    table.names.push_back(name_cell < row.size() ? row[name_cell] : std::to_string(table.names.size()));
    for (size_t column = 0; column < header_.sources.size(); ++column) {
      const auto& [layer, cells] = header_.sources[column];
      std::vector<float>& values = table.columns[column].values;
      for (const size_t cell : cells) {
        if (cell >= row.size() || row[cell].empty()) {
          throw ShapeError(
              fmt::format("{}: there is no value under '{}'", text_.place(), abridged(headings_[cell])));
        }
        if (std::ssize(cells) == model_.layers[layer].units()) {
          values.push_back(number(row[cell], cell));
        } else {
          add_whole_layer(row[cell], cell, model_.layers[layer], values);
        }
      }
    }
  }

  /// From one cell: a digit 0 or 1 for each unit, or numbers with spaces between them.
  void add_whole_layer(const std::string& text, size_t cell, const Layer& layer,
                       std::vector<float>& values) const {
    const size_t before = values.size();
    if (text.find_first_not_of("01") == std::string::npos) {
      for (const char digit : text) values.push_back(digit == '1' ? 1 : 0);
    } else {
      for (size_t end = 0, start = 0; (start = text.find_first_not_of(' ', end)) != std::string::npos;) {
        end = text.find(' ', start);
        values.push_back(number(text.substr(start, end - start), cell));
      }
    }
    if (values.size() != before + layer.units()) {
      throw ShapeError(fmt::format("{}: the layer {} has {} units, but '{}' gives {}", text_.place(),
                                   layer.name, layer.units(), abridged(text), values.size() - before));
    }
  }

  float number(const std::string& text, size_t cell) const {
    std::string plain = text.substr(text.starts_with('+') ? 1 : 0);
    // No input runs into the thousands, so a comma within a number is its decimal sign.
    std::ranges::replace(plain, ',', '.');
    const double value = parse_number<double>(plain).value_or(NAN);
    if (!std::isfinite(static_cast<float>(value))) {
      throw FileError(fmt::format("{}: '{}' under '{}' is not a finite number", text_.place(), abridged(text),
                                  abridged(headings_[cell])));
    }
    return static_cast<float>(value);
  }

  const Model& model_;
  std::string origin_;
  std::string title_;
  DelimitedText text_;
  std::vector<std::string> headings_;
  PatternHeader header_;
};

}  // namespace

PatternTable read_patterns(const std::filesystem::path& path, const Model& model) {
  const std::string text = io::read_file(path, kMaxPatternFileBytes);
  return PatternFile(text, fmt::format("'{}'", path.string()), model).read();
}

}  // namespace warpfuse::spike
