// The float64 reference's encodings, as the tree that a config describes.
#pragma once

#include <optional>

#include "field/bench/float64_features.h"

namespace warpfuse::field {

class Float64Encoding {
 public:
  /// `config` must be one that the product accepts.
  Float64Encoding(const EncodingConfig& config, int n_inputs, int64_t first_param = 0, int first_input = 0);

  int n_features() const { return n_features_; }
  int64_t n_params() const { return n_params_; }

  /// Padded to `width`.
  Traces features(std::span<const Traced> x, const ReadParam& param, double max_level, int width) const;

 private:
  void add_parts(const CompositeConfig& composite, int64_t first_param);
  Traces concatenate(std::span<const Traced> x, const ReadParam& param, double max_level, int width) const;
  Traces unpadded(std::span<const Traced> x, const ReadParam& param, double max_level) const;

  EncodingConfig config_;
  int first_input_;
  int n_inputs_;
  int n_features_ = 0;
  int alignment_ = 1;
  int64_t n_params_ = 0;
  std::optional<Float64Grid> grid_;
  std::vector<Float64Encoding> parts_;
};

}  // namespace warpfuse::field
