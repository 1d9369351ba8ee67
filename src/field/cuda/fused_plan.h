// All of a fused trip through a model that can be settled with no GPU: its kernels and its workspace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "field/cuda/encoder_plan.h"
#include "field/cuda/pass_kind.h"
#include "field/cuda/segment_plan.h"

namespace warpfuse::field {

/// Why no FusedPlan can be made, if none can.
std::optional<std::string> obstacle_to_fusing(const ModelLayout& layout, const cuda::Arch& arch,
                                              const PassKind& kind);

/// Whether `method` comes to a FusedPlan. Throws ConfigError if it demands one, and none can be made.
bool is_fused(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind, Method method);

/// Whether the first segment can compute all of an encoding.
bool can_fuse(const EncodingLayout& encoding);

// Up to here the launch that fusing saves outweighs a grid's slower look-ups (H100, config_hash.json).
inline constexpr int64_t kMaxSamplesForFusedInference = 20 << 10;
inline constexpr int64_t kMaxSamplesForFusedTraining = 8 << 10;

/// The workspace has a slot for the encoding's features, and numbered slots for hidden activations.
inline constexpr int kFeatureSlot = -1;

struct Step {
  SegmentPlan segment;
  cuda::Program program;
  int input_slot;
  int output_slot;
  /// The fewest samples worth a block of their own.
  int block_samples;
  bool trains = false;
  bool last_first = false;
};

struct FusedPlan {
  FusedPlan(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind);

  /// Those of `fused`, of `gathered`, of the encoder, and then unit_choosers.
  std::vector<cuda::Program> all_programs() const;
  /// Whether, untuned, so many samples take `fused` and not `gathered`.
  bool prefers_fused(const PassKind& kind, int64_t n_samples) const;

  /// In launch order, with all of the encoding computed inside the first segment. Empty if it is too large
  /// for that, has reductions, or is to give Duals.
  std::vector<Step> fused;
  /// The same with its grids and reductions computed beforehand, or in second order all of it. Empty if that
  /// leaves nothing to compute.
  std::vector<Step> gathered;
  EncoderPlan encoder;
  /// For deltas and for tangents, if a caller's gradients must be brought into range.
  std::vector<cuda::Program> unit_choosers;

  /// Each slot holds this many samples, and a larger batch is cut into chunks.
  int64_t chunk_samples = 0;
  int hidden_slots = 0;
  // Of one sample in a slot, in 32 bits.
  int feature_words = 0;
  int hidden_words = 0;
};

/// Steps that can stand in for a plan's `fused` or `gathered`, in the same workspace.
struct Route {
  bool is_fused;
  std::vector<Step> steps;
  /// Why they cannot run, or empty.
  std::string obstacle;
};

/// Cuts the network where the plan does. In training, only the steps that train get `occupancy`.
Route plan_route(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind, bool is_fused,
                 const Occupancy& occupancy);

}  // namespace warpfuse::field
