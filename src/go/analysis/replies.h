// A turn's replies, each a line of JSON without its newline.
#pragma once

#include <string>

#include "go/analysis/turn.h"

namespace warpfuse::go::analysis {

ReportOptions report_options_for(const ReplyOptions& reply);

/// Of a report that was made with report_options_for() the turn's query.
std::string result_reply(const Turn& turn, const SearchReport& report, bool is_during_search);

/// For a turn that was terminated before its position was evaluated.
std::string no_results_reply(const Turn& turn);

}  // namespace warpfuse::go::analysis
