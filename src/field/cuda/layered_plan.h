// The kernels and the workspace of a trip through a model one layer at a time, by linalg's products.
#pragma once

#include <array>
#include <vector>

#include "field/cuda/encoder_plan.h"
#include "field/cuda/pass_kind.h"
#include "field/layout.h"
#include "linalg/cuda/route.h"
#include "linalg/tiling.h"

namespace warpfuse::field {

/// A layer's products.
enum Role : int { kForward, kBackward, kWeightGradient, kBiasGradient, kRoleCount };

struct LayeredPlan {
  /// A product's kernels, which serve every batch size.
  struct Multiplier {
    linalg::Route route;
    linalg::Tiling tiling;
  };

  LayeredPlan(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind);

  std::vector<cuda::Program> all_programs() const;

  int last() const { return static_cast<int>(layers.size()) - 1; }
  bool needs(Role role, int layer) const;
  linalg::Problem problem(Role role, int layer, int64_t n_samples) const;

  // The workspace is a matrix of the format's numbers, with a row for each feature and neuron. These give an
  // array's first row. In inference, hidden layers take turns at two places.
  int64_t inputs_row(int layer) const;
  /// Of the last layer, these are its sums. They are never in 16 bits, and may so have rows twice as long.
  int64_t outputs_row(int layer) const;
  /// In a hidden layer they replace its slopes or, if it keeps none, its outputs. Layer -1 is the features.
  int64_t deltas_row(int layer) const;
  int64_t ones_row() const { return n_rows() - 1; }
  int64_t n_rows() const;
  /// In numbers. Rows start at cache lines.
  static int64_t row_stride(int64_t n_samples);
  int64_t chunk_samples() const;

  /// Of a layer's weights in their copy.
  int64_t first_weight(int layer) const;
  int64_t weight_pitch(int layer) const;

  PassKind kind;
  NetworkConfig network;
  EncodingFormat format;
  /// What the products multiply.
  linalg::Type type;
  EncoderPlan encoder;
  int feature_rows;
  /// The last has no rows of padding.
  std::vector<Layer> layers;
  std::vector<cuda::Program> programs;
  std::vector<Multiplier> multipliers;
  /// For each layer and each role that it needs, an index into those.
  std::vector<std::array<int, kRoleCount>> multiplier_of;

 private:
  bool keeps_slopes() const;
  int64_t hidden_rows(int n_layers) const;
  std::optional<linalg::CustomEpilogue> epilogue(Role role, int layer) const;
  void choose_multipliers(const cuda::Arch& arch);
};

}  // namespace warpfuse::field
