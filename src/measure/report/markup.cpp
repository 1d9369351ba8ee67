#include "measure/report/markup.h"

#include <fmt/core.h>

#include "measure/run_table.h"

namespace warpfuse::measure {
namespace {

constexpr std::string_view kPageStyle = R"(
body { margin: 2em auto; padding: 0 1em; max-width: 1120px; font: 14px/1.45 system-ui, sans-serif;
  background: var(--paper); color: var(--ink); overflow-wrap: anywhere; }
h2 { margin-top: 1.8em; border-bottom: 1px solid var(--rule); }
svg { max-width: 100%; margin: 0 16px 12px 0; vertical-align: top; }
.scrolls, pre { overflow-x: auto; }
table { border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: 3px 14px 3px 0; text-align: left; vertical-align: top; border-bottom: 1px solid var(--rule); }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.figures { display: grid; grid-template-columns: repeat(3, 1fr); gap: 10px; margin-top: 10px; }
figure { margin: 0; }
figcaption { color: var(--faint); }
img { display: block; width: 100%; max-height: 320px; object-fit: contain; image-rendering: pixelated; }
summary { cursor: pointer; }
pre { font-size: 12px; }
)";

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    safe += is_markup ? "&#" + std::to_string(letter) + ";" : std::string(1, letter);
  }
  return safe;
}

// The hues are near those of Okabe and Ito, which stay apart for colour-blind readers.
std::string_view chart_style() {
  return R"(
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2128; --faint: #59636e; --rule: #dde2e8;
  --c0: #0072b2; --c1: #d55e00; --c2: #00875f; --c3: #b8508f; --c4: #a87400; --c5: #3d9ad1; --c6: #6f4fc9; --c7: #66707b;
  --faster: #00794f; --slower: #c4321f; }
@media (prefers-color-scheme: dark) {
  :root { --paper: #12161c; --ink: #e4e9ef; --faint: #9ba6b2; --rule: #2d343d;
    --c0: #4aa8e8; --c1: #ff8f45; --c2: #35c79a; --c3: #e693c1; --c4: #e8c547; --c5: #a5dcff; --c6: #ab93f5; --c7: #a8b1bb;
    --faster: #45d19a; --slower: #ff8270; } }
svg { font: 12px system-ui, sans-serif; color: var(--ink); }
svg text { fill: currentColor; }
.paper { fill: var(--paper); }
.title { font-size: 14px; font-weight: 600; }
.faint { color: var(--faint); }
.faster { color: var(--faster); }
.slower { color: var(--slower); }
.grid { stroke: var(--rule); }
.line { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round; }
.dashed { stroke-dasharray: 5 4; stroke-width: 1.2; }
.dot { fill: currentColor; }
)";
}

std::string html_page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}{2}</style>
</head>
<body>
<h1>{0}</h1>
{3}</body>
</html>
)",
                     escaped(title), chart_style(), kPageStyle, body);
}

}  // namespace warpfuse::measure
