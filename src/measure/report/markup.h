#pragma once

#include <string>
#include <string_view>

namespace warpfuse::measure {

/// As the text of an HTML or SVG element, or of an attribute between quotes.
std::string escaped(std::string_view text);

/// Colours for light and dark, and the classes of charts.
std::string_view chart_style();

/// A page that loads nothing and runs nothing. `title` is text, and `body` is HTML.
std::string html_page(std::string_view title, std::string_view body);

}  // namespace warpfuse::measure
