#pragma once

#include <string>

#include "measure/report/plots.h"

namespace warpfuse::measure {

/// One HTML page that loads nothing and runs no script.
std::string report_page(const Runs& runs);

/// Its plots of throughput alone, as an SVG file for other pages to show. Throws ConfigError if there are
/// none.
std::string report_picture(const Runs& runs);

}  // namespace warpfuse::measure
