// The names by which kernels know the parts of an encoding.
#pragma once

#include <cstdint>
#include <string>

#include "field/cuda/pass_kind.h"
#include "field/encoding_layout.h"

namespace warpfuse::field {

enum class FeatureType {
  kTiles,  ///< in 16 bits, for a fused network
  kHalves,
  kFloats,
  kDuals
};

inline int feature_bytes(FeatureType type) {
  return type == FeatureType::kDuals ? 8 : type == FeatureType::kFloats ? 4 : 2;
}

/// As kernels name one number of a type other than kTiles.
inline const char* plain_type(FeatureType type) {
  return type == FeatureType::kDuals ? "Dual<float>" : type == FeatureType::kFloats ? "float" : "Half";
}

/// Where and how an encoding's numbers are kept.
struct EncodingFormat {
  FeatureType features = FeatureType::kFloats;
  /// Of the tables, and of features in 16 bits. In fp32 the tables are the master parameters.
  Precision precision = Precision::kFp32;
  /// Those ahead of the encoding's, in the master parameters and in the gradient.
  int64_t params_before = 0;
  bool deterministic = false;
  HalfArrays halves;
};

std::string part_type(const EncodingLayout& layout, const EncodingPart& part, const EncodingFormat& format);
std::string padding_type(const Padding& padding);

/// The columns of each tile of features.
int tile_cols(const EncodingLayout& layout);

/// The preamble of an encoding's kernel: Features, and then `definitions`.
std::string encoding_preamble(const EncodingLayout& layout, const EncodingFormat& format,
                              std::string_view definitions);

}  // namespace warpfuse::field
