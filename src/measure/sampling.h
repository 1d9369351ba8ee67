// When to take which sample, and when to stop.
#pragma once

#include <span>
#include <vector>

#include "measure/sampler.h"

namespace warpfuse::measure {

/// Samples until the median's interval is tight or time is up, and then verifies.
Series sample_alone(const Entrant& entrant, const Options& options);

/// Gives each entrant after the first a speedup over it, and likewise over its opponent, unless either is
/// wrong.
///
/// Entrants take turns in rounds, so that drift reaches all alike, and the median of the rounds' ratios
/// ignores outliers. But where a workload's memory happens to lie changes its speed for as long as it lives,
/// and no number of rounds averages that out. So all are set up afresh several times, and the interval comes
/// from how far the set-ups disagree.
std::vector<Series> sample_in_turns(std::span<const Entrant> entrants, const Options& options);

/// A quick speedup of each over the first, with no check and no interval. Those that fall clearly behind the
/// leader stop early.
std::vector<double> race(std::span<const Entrant> entrants, const Options& options);

}  // namespace warpfuse::measure
