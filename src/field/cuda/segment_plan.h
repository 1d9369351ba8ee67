// Cuts a network into segments that fit one SM's shared memory and registers, and configures each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "field/cuda/kernels/segment_shape.h"
#include "field/layout.h"
#include "runtime/cuda/arch.h"

namespace warpfuse::field {

/// The part of a SegmentShape that is free to choose.
struct Occupancy {
  int warps;
  int tiles;
  int blocks_per_sm;
  bool is_solo = false;
};

struct SegmentPlan {
  int first_layer;
  SegmentShape shape;
  int shared_bytes;
  /// Bit l is set if the activations after the segment's layer l go to the workspace.
  uint32_t checkpoints = 0;
};

struct PlanRequest {
  const ModelLayout& layout;
  const cuda::Arch& arch;
  /// What the first segment's source needs beyond its fragment.
  int source_registers = 0;
  bool is_dual = false;
  bool sums_gradients = true;
};

/// The most that each thread can have.
int register_budget(const SegmentShape& shape);
/// What a thread's share of the weights' gradient takes of them.
int weight_gradient_registers(const SegmentShape& shape, const cuda::Arch& arch);

/// A layer that is too large for a segment of its own.
std::optional<int> oversized_layer(const PlanRequest& request, bool is_training, bool needs_feature_deltas);

// These three are for networks that have none, and return segments from the first layer on.

std::vector<SegmentPlan> plan_inference(const PlanRequest& request);

/// The segments run last to first. Each finds its inputs in the workspace, recomputes its own activations,
/// and leaves the deltas of its inputs in their place: so memory sees only the cuts, not every layer.
std::vector<SegmentPlan> plan_training(const PlanRequest& request, bool needs_feature_deltas);

/// The forward pass that leaves the inputs of each of `training` but the first in the workspace.
std::vector<SegmentPlan> plan_checkpoints(const PlanRequest& request,
                                          const std::vector<SegmentPlan>& training);

/// Gives a segment from plan_inference() or plan_training() another occupancy. Returns why it cannot run so,
/// or nothing. Its registers may turn out a little too few, which only the compiler can tell.
std::string refit(SegmentPlan& segment, const PlanRequest& request, bool is_training,
                  const Occupancy& occupancy);

}  // namespace warpfuse::field
