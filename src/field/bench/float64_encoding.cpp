#include "field/bench/float64_encoding.h"

#include <numeric>

namespace warpfuse::field {
namespace {

int next_multiple(int value, int multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace

Float64Encoding::Float64Encoding(const EncodingConfig& config, int n_inputs, int64_t first_param,
                                 int first_input)
    : config_(config), first_input_(first_input), n_inputs_(n_inputs) {
  if (const auto* composite = std::get_if<CompositeConfig>(&config)) {
    add_parts(*composite, first_param);
    return;
  }
  if (const auto* grid = std::get_if<GridConfig>(&config)) {
    n_params_ = grid_.emplace(*grid, n_inputs, first_param).n_params();
    alignment_ = grid->n_features_per_level;
  }
  n_features_ = static_cast<int>(unpadded(
                                     Traces(n_inputs), [](int64_t) { return 0; }, 0)
                                     .size());
}

void Float64Encoding::add_parts(const CompositeConfig& composite, int64_t first_param) {
  int rest = n_inputs_;
  for (const NestedEncoding& nested : composite.nested) rest -= nested.n_dims_to_encode.value_or(0);
  int end = 0;
  for (const NestedEncoding& nested : composite.nested) {
    const int first = nested.dims_to_encode_begin.value_or(end);
    end = first + nested.n_dims_to_encode.value_or(rest);
    if (end == first) continue;
    const Float64Encoding& part =
        parts_.emplace_back(nested.encoding, end - first, first_param + n_params_, first);
    n_params_ += part.n_params_;
    alignment_ = std::lcm(alignment_, part.alignment_);
    n_features_ = composite.reduction == Reduction::kConcatenation
                      ? next_multiple(n_features_, part.alignment_) + part.n_features_
                      : next_multiple(part.n_features_, alignment_);
  }
}

Traces Float64Encoding::features(std::span<const Traced> x, const ReadParam& param, double max_level,
                                 int width) const {
  x = x.subspan(first_input_, n_inputs_);
  if (parts_.empty()) {
    Traces features = unpadded(x, param, max_level);
    const bool pads_first = std::holds_alternative<SphericalHarmonicsConfig>(config_);
    features.insert(pads_first ? features.begin() : features.end(), width - n_features_, grid_ ? 0 : 1);
    return features;
  }
  const Reduction reduction = std::get<CompositeConfig>(config_).reduction;
  if (reduction == Reduction::kConcatenation) return concatenate(x, param, max_level, width);
  Traces features(width, reduction == Reduction::kSum ? 0 : 1);
  for (const Float64Encoding& part : parts_) {
    const Traces operand = part.features(x, param, max_level, width);
    for (int i = 0; i < width; ++i)
      features[i] = reduction == Reduction::kSum ? features[i] + operand[i] : features[i] * operand[i];
  }
  return features;
}

/// Each part pads up to where the next may start.
Traces Float64Encoding::concatenate(std::span<const Traced> x, const ReadParam& param, double max_level,
                                    int width) const {
  Traces features;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const auto first = static_cast<int>(features.size());
    const int end = i + 1 < parts_.size()
                        ? next_multiple(first + parts_[i].n_features_, parts_[i + 1].alignment_)
                        : width;
    const Traces part = parts_[i].features(x, param, max_level, end - first);
    features.insert(features.end(), part.begin(), part.end());
  }
  return features;
}

Traces Float64Encoding::unpadded(std::span<const Traced> x, const ReadParam& param, double max_level) const {
  return std::visit(
      [&]<class Kind>(const Kind& kind) -> Traces {
        if constexpr (std::is_same_v<Kind, GridConfig>) {
          return grid_.value().features(x, param, max_level);
        } else if constexpr (std::is_same_v<Kind, CompositeConfig>) {
          return {};  // none of its parts has an input
        } else {
          return float64_features(kind, x);
        }
      },
      config_);
}

}  // namespace warpfuse::field
