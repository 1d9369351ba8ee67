#pragma once

#include "go/search/explorer.h"

namespace warpfuse::go {

/// All but the time and the count of evaluations. The root must be ready.
SearchReport report_of(const Explorer& explorer, const ReportOptions& options);

}  // namespace warpfuse::go
