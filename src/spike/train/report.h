// What training and testing write for people and spreadsheets.
#pragma once

#include "spike/train/recording.h"

namespace warpfuse::spike {

/// Tab-separated, under a header.
std::string epoch_log(std::span<const Epoch> epochs);
/// The same, with a row for each pattern; or, for other tasks, one of means.
std::string test_log(const Model& model, const TestResults& results);

/// A self-contained HTML page: the facts, the learning curves if there are epochs, a raster and the traces.
std::string report_page(const Model& model, const std::vector<Fact>& facts, std::span<const Epoch> epochs,
                        const Recording& recording);

}  // namespace warpfuse::spike
