#include "spike/tasks/delimited_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "warpfuse/base/error.h"

namespace warpfuse::spike {
namespace {

constexpr std::string_view kLineEnds = "\r\n";

std::string without_blanks_around(const std::string& text) {
  const size_t first = text.find_first_not_of(" \t");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

}  // namespace

DelimitedText::DelimitedText(std::string_view text, std::string origin)
    : rest_(text), origin_(std::move(origin)) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  if (rest_.find('\0') != std::string_view::npos) {
    throw FileError(fmt::format("{} is binary or in UTF-16; save it as CSV or TSV in UTF-8", origin_));
  }
}

std::optional<std::string_view> DelimitedText::peek() const {
  if (rest_.empty()) return std::nullopt;
  return rest_.substr(0, rest_.find_first_of(kLineEnds));
}

void DelimitedText::skip_line() {
  rest_.remove_prefix(peek().value_or("").size());
  end_line();
}

void DelimitedText::end_line() {
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++line_;
}

std::string DelimitedText::place() const { return fmt::format("{}, line {}", origin_, record_line_); }

std::vector<std::string> DelimitedText::record() { return cells(false); }

std::vector<std::string> DelimitedText::heading_record() {
  // Commas come last, because they also stand between indices.
  constexpr std::string_view kSeparators = "\t;,";
  const std::string_view line = peek().value_or("");
  const auto* found =
      std::ranges::find_if(kSeparators, [&](char c) { return line.find(c) != std::string_view::npos; });
  separator_ = found != kSeparators.end() ? *found : ',';
  return cells(true);
}

std::vector<std::string> DelimitedText::cells(bool minds_brackets) {
  record_line_ = line_;
  std::vector<std::string> found(1);
  bool is_in_brackets = false;
  bool is_blank = true;
  while (!rest_.empty() && kLineEnds.find(rest_.front()) == std::string_view::npos) {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    if (letter == separator_ && !is_in_brackets) {
      if (found.size() == kMaxCells)
        throw FileError(fmt::format("{}: the row is past the limit of {} cells", place(), kMaxCells));
      found.emplace_back();
      is_blank = true;
      continue;
    }
    if (letter == '"' && is_blank) {
      found.back() = quoted_cell();
    } else {
      found.back() += letter;
    }
    is_blank = is_blank && letter == ' ';
    if (minds_brackets && (letter == '[' || letter == '<')) is_in_brackets = true;
    if (letter == ']' || letter == '>') is_in_brackets = false;
  }
  end_line();
  std::ranges::transform(found, found.begin(), without_blanks_around);
  while (!found.empty() && found.back().empty()) found.pop_back();
  return found;
}

/// From after its opening quote.
std::string DelimitedText::quoted_cell() {
  std::string cell;
  while (true) {
    const size_t quote = rest_.find('"');
    if (quote == std::string_view::npos) throw FileError(fmt::format("{}: a quote is never closed", place()));
    cell += rest_.substr(0, quote);
    rest_.remove_prefix(quote + 1);
    if (!rest_.starts_with('"')) break;
    cell += '"';
    rest_.remove_prefix(1);
  }
  line_ += std::ranges::count(cell, '\n');
  return cell;
}

}  // namespace warpfuse::spike
