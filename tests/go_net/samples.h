// Small networks and random positions.
#pragma once

#include <string>
#include <vector>

#include "warpfuse/go/records.h"
#include "warpfuse/go/synthetic.h"

namespace warpfuse::go {

/// Between them they have every version, block, norm and activation, mostly with awkward channel counts.
const std::vector<Model>& sample_models();
std::vector<std::string> sample_names();
const Model& sample_model(const std::string& name);

/// With about as many planes and globals set as a game has.
Features random_position(int width, int height, uint64_t seed);

/// From 2x2 to 19x19, rectangles included, in no order of size.
std::vector<Features> mixed_positions();

/// Those that mean something for this position, in the order of the members.
std::vector<float> flattened(const Logits& logits, const Features& position);

}  // namespace warpfuse::go
