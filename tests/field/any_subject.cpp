#include "any_subject.h"

#include "field/bench/float64_encoding.h"

namespace warpfuse::field {
namespace {

constexpr int kMostGridInputs = 7;

struct Maker {
  template <class T>
  T any(T low, T high) {
    return between(random, low, high);
  }
  bool one_in(int n) { return any(1, n) == 1; }
  float tenths(int low, int high) { return static_cast<float>(any(low, high)) / 10; }

  GridConfig grid(int n_inputs) {
    const bool is_small = n_inputs <= 3;
    const GridType type = is_small    ? any(GridType::kHash, GridType::kTiled)
                          : one_in(3) ? GridType::kTiled
                                      : GridType::kHash;
    return {type,
            any(Interpolation::kNearest, Interpolation::kSmoothstep),
            any(2, is_small ? 5 : 3),
            1 << any(0, 3),
            any(3, 14),
            any(2, is_small ? 6 : 3),
            tenths(8, type == GridType::kDense ? 15 : 25)};
  }

  /// Parts on random runs of the inputs, which may overlap.
  CompositeConfig scattered(int n_inputs, int depth) {
    CompositeConfig composite;
    for (int i = any(1, 3); i > 0; --i) {
      const int count = any(1, n_inputs);
      composite.nested.push_back({encoding(count, depth), count, any(0, n_inputs - count)});
    }
    if (one_in(3)) composite.nested.push_back({EmptyConfig{}, 1, 0});
    return composite;
  }

  /// Parts that take the inputs in turn, the last by default.
  CompositeConfig consecutive(int n_inputs, int depth) {
    CompositeConfig composite;
    while (n_inputs > 1 && composite.nested.size() < 2) {
      const int count = any(1, n_inputs - 1);
      composite.nested.push_back({encoding(count, depth), count});
      n_inputs -= count;
    }
    composite.nested.push_back({encoding(n_inputs, depth)});
    return composite;
  }

  CompositeConfig reduced(int n_inputs, int depth) {
    CompositeConfig composite{.reduction = any(Reduction::kSum, Reduction::kProduct)};
    const int count = any(1, n_inputs);
    const EncodingConfig operand = encoding(count, depth);
    for (int i = any(1, 2); i > 0; --i)
      composite.nested.push_back({operand, count, any(0, n_inputs - count)});
    if (const int width = Float64Encoding(operand, count).n_features(); width <= 24) {
      const GridConfig as_wide{GridType::kHash, Interpolation::kSmoothstep, width, 1, 5, 3, 1.1F};
      composite.nested.push_back({as_wide, 1, any(0, n_inputs - 1)});
    }
    return composite;
  }

  /// `depth` is how many composites may still nest.
  EncodingConfig encoding(int n_inputs, int depth) {
    if (n_inputs == 3 && one_in(3)) return SphericalHarmonicsConfig{any(2, 6)};
    switch (any(0, depth > 0 ? 9 : 6)) {
      case 0: return IdentityConfig{tenths(5, 20), tenths(-10, 10)};
      case 1: return OneBlobConfig{1 << any(1, 4)};
      case 2: return FrequencyConfig{any(1, 5)};
      case 3: return TriangleWaveConfig{any(1, 6)};
      case 7: return scattered(n_inputs, depth - 1);
      case 8: return consecutive(n_inputs, depth - 1);
      case 9: return reduced(n_inputs, depth - 1);
      default: return n_inputs <= kMostGridInputs ? EncodingConfig{grid(n_inputs)} : consecutive(n_inputs, 0);
    }
  }

  std::mt19937& random;
};

}  // namespace

Subject any_subject(std::mt19937& random) {
  using enum Activation;
  Maker maker{random};
  Subject subject{maker.one_in(4) ? maker.any(8, 20) : maker.any(1, kMostGridInputs),
                  maker.one_in(4) ? maker.any(9, 40) : maker.any(1, 8)};
  Config& config = subject.config;
  config.encoding = maker.encoding(subject.n_inputs, 2);
  config.network = {maker.one_in(2) ? 16 * maker.any(1, 9) : maker.any(4, 70),
                    maker.one_in(4) ? maker.any(4, 7) : maker.any(0, 3), maker.any(kNone, kTanh),
                    maker.one_in(2) ? kNone : maker.any(kNone, kTanh), maker.one_in(2)};
  config.loss = maker.any(Loss::kL2, Loss::kVariance);
  if (config.loss == Loss::kRelativeL2Luminance) subject.n_outputs += 2;
  // Near zero, a loss that divides by the output magnifies its errors a hundredfold or more.
  const bool divides_by_output = config.loss != Loss::kL2 && config.loss != Loss::kL1 &&
                                 config.loss != Loss::kMape && config.loss != Loss::kSmape;
  if (divides_by_output) config.network.output_activation = maker.one_in(2) ? kSigmoid : kExponential;
  config.precision = maker.one_in(2) ? Precision::kFp16 : maker.any(Precision::kFp16, Precision::kFp32);
  config.deterministic = maker.one_in(4);
  subject.overshoot = maker.one_in(2) ? 0 : 0.25F;
  subject.max_level = maker.one_in(4) ? maker.tenths(3, 9) : 1;
  subject.method = maker.one_in(4) ? Method::kLayered : Method::kAuto;
  return subject;
}

}  // namespace warpfuse::field
