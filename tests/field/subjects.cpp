#include "subjects.h"

#include "encodings.h"
#include "field/bench/trial_data.h"
#include "fixtures.h"

namespace warpfuse::field {
namespace {

using enum Activation;
using enum GridType;
using enum Interpolation;
using enum Loss;
using enum Precision;

Subject encoded(const std::string& example, int n_outputs, const NetworkConfig& network, Loss loss) {
  const SizedEncoding& encoding = example_encodings().at(example);
  return {encoding.n_inputs, n_outputs, {encoding.config, network, loss}};
}

Subject in(Precision precision, Subject subject) {
  subject.config.precision = precision;
  return subject;
}

Subject layered(Subject subject) {
  subject.method = Method::kLayered;
  return subject;
}

Subject deterministic(Subject subject) {
  subject.config.deterministic = true;
  return subject;
}

Subject up_to_level(float fraction, Subject subject) {
  subject.max_level = fraction;
  return subject;
}

// Grids are {type, interpolation, levels, features, log2 entries, base, scale}, and networks {width, depth,
// activation, output activation, bias}.
std::map<std::string, Example> make_table() {
  const IdentityConfig centred{2, -1};
  const GridConfig smooth{kHash, kSmoothstep, 8, 2, 12, 4, 1.5F};
  std::map<std::string, Example> table;
  const auto add = [&](const char* name, const Subject& subject, int extras = 0) {
    table[name] = {subject, extras};
  };

  // The benchmarks' models.
  add("oneblob64", {2, 3, kOneBlobConfig}, kLarge | kHuge | kAlone | kExtreme);
  add("oneblob128", {2, 3, {OneBlobConfig{64}, {128, 5}}}, kLarge | kHuge);
  add("hash", {2, 3, kHashConfig}, kLarge | kHuge | kAlone | kExtreme | kPdf | kSecond);
  add("nerf", {3, 4, {GridConfig{.per_level_scale = 1.4473F}, {64, 2}}}, kHuge);

  // Shapes.
  add("identity1_16x1", {1, 1, {centred, {16, 1}, kL2}}, kHuge);
  add("identity200_no_hidden", {200, 128, {centred, {16, 0}, kL2}});
  add("identity200_128x2", {200, 128, {centred, {128, 2}, kL2}});
  add("identity17_80x2", {17, 20, {IdentityConfig{}, {80, 2}, kRelativeL2}, 1}, kLarge);
  add("identity32_128x9", {32, 4, {centred, {128, 9}, kL2}}, kLarge | kAlone | kExtreme | kSecond);
  add("identity40_64x18", {40, 3, {centred, {64, 18}, kL2}});
  add("identity3_128x8_sine", {3, 1, {centred, {128, 8, kSine}, kL1}}, kSecond);
  add("identity100_128x8_silu_bias", {100, 5, {centred, {128, 8, kSiLU, kNone, true}, kL2}});
  add("identity4_1x2_bias", {4, 2, {centred, {1, 2, kTanh, kNone, true}, kL2}}, kSecond);
  add("identity9_24x3_sigmoid_bias", {9, 7, {centred, {24, 3, kSigmoid, kReLU, true}, kL1}}, kPdf | kSecond);
  add("identity33_100x2_leaky", {33, 17, {centred, {100, 2, kLeakyReLU, kSine}, kMape}}, kPdf);
  add("identity20_256x2", {20, 3, {centred, {256, 2, kReLU, kSigmoid}, kRelativeL2Luminance}},
      kPdf | kExtreme);
  add("identity600_32x1_bias", {600, 200, {centred, {32, 1, kTanh, kLeakyReLU, true}, kL2}});
  add("identity5_no_hidden_bias", {5, 6, {centred, {16, 0, kNone, kExponential, true}, kRelativeL2Luminance}},
      kLarge | kSecond);
  add("hash3d_320x2_softplus_bias", {3, 1, {smooth, {320, 2, kSoftplus, kNone, true}, kL2}},
      kSecond | kAlone);

  // Encodings without parameters.
  add("oneblob1_48x1_linear", {3, 4, {OneBlobConfig{1}, {48, 1, kNone}, kL2}, 1.5F});
  add("oneblob2_16x5", {9, 1, {OneBlobConfig{2}, {16, 5}, kL2}, 0.5F});
  add("oneblob8_112x2_sigmoid_out", {5, 9, {OneBlobConfig{8}, {112, 2, kReLU, kSigmoid}}, 1.2F}, kLarge);
  add("oneblob64_96x1", {4, 20, {OneBlobConfig{64}, {96, 1}, kL2}, 0.3F});
  add("oneblob64_320_features_64x2", {5, 3, {OneBlobConfig{64}, {64, 2}, kL2}}, kLarge | kAlone);
  add("frequency_504_features_128x1", {21, 3, {FrequencyConfig{12}, {128, 1, kTanh}, kL2}}, kSecond);
  add("frequency_64x2_squareplus",
      {3, 2, {FrequencyConfig{10}, {64, 2, kSquareplus, kSigmoid}, kCrossEntropy}, 1}, kPdf | kSecond);
  add("triangle_32x2_exponential", {3, 4, {TriangleWaveConfig{7}, {32, 2, kExponential, kSiLU}, kSmape}, 1},
      kPdf | kSecond);
  add("harmonics_32x1_tanh", {3, 3, {SphericalHarmonicsConfig{5}, {32, 1, kTanh, kExponential}, kVariance}},
      kPdf | kSecond);
  add("nrc_64x3", encoded("nrc", 19, {64, 3, kReLU, kSquareplus}, kRelativeL2Luminance), kLarge);

  // Grids.
  add("dense1d_f4_32x1", {1, 1, {GridConfig{kDense, kLinear, 3, 4, 19, 5, 3}, {32, 1}, kL2}}, kLarge);
  add("hash2d_f1_no_hidden", {2, 3, {GridConfig{kHash, kSmoothstep, 7, 1, 9, 4, 1.7F}, {16, 0}, kL2}, 0.5F},
      kLarge);
  add("hash2d_nearest_32x9", {2, 4, {GridConfig{kHash, kNearest, 12, 2, 10, 6, 1.4F}, {32, 9}, kL2}}, kLarge);
  add("dense2d_shrinking_16x1", {2, 1, {GridConfig{kDense, kLinear, 4, 2, 19, 300, 0.5F}, {16, 1}, kL2}},
      kLarge);
  add("tiled3d_f8_48x2", {3, 9, {GridConfig{kTiled, kLinear, 5, 8, 19, 5, 1.6F}, {48, 2}, kL2}, 0.5F},
      kLarge);
  add("hash4d_f4_128x1", {4, 3, {GridConfig{kHash, kSmoothstep, 6, 4, 17, 4, 1.8F}, {128, 1}}}, kLarge);
  add("hash5d_16x1_softplus_out", encoded("hash5d_f4_nearest", 2, {16, 1, kSine, kSoftplus}, kL2));
  add("hash7d_f2_16x2", {7, 1, {GridConfig{kHash, kLinear, 2, 2, 12, 3, 2.5F}, {16, 2}, kL2}}, kLarge);
  add("hash3d_half_the_levels", up_to_level(0.5F, {3, 1, {smooth, {64, 2, kSoftplus, kNone, true}, kL1}}),
      kLarge | kSecond | kAlone);
  add("hash_deterministic", deterministic({2, 3, kHashConfig}), kLarge | kExtreme | kSecond);

  // Composites.
  add("grid_and_harmonics", encoded("grid_and_harmonics", 4, {64, 2, kReLU, kSigmoid}, kRelativeL1),
      kLarge | kPdf);
  add("unaligned_grids", up_to_level(0.6F, encoded("unaligned_grids", 3, {32, 1, kLeakyReLU, kTanh}, kL2)),
      kLarge | kSecond);
  add("shared_and_unused", encoded("shared_and_unused", 2, {32, 2, kSiLU}, kL2), kLarge | kSecond);
  add("sum_of_kinds", encoded("sum_of_kinds", 3, {16, 1, kSigmoid}, kL2));
  add("product_of_planes", encoded("product_of_planes", 1, {32, 1, kReLU, kNone, true}, kL2),
      kLarge | kSecond | kAlone);
  add("nested_deterministic", deterministic(encoded("nested", 2, {48, 1, kTanh}, kL2)), kLarge | kSecond);

  // Other precisions, and the other method.
  add("bf16_hash", in(kBf16, {2, 3, {kHashConfig.encoding, {64, 2}, kL2}}), kLarge | kExtreme | kSecond);
  add("bf16_128x6_bias", in(kBf16, {4, 3, {OneBlobConfig{16}, {128, 6, kTanh, kNone, true}, kL2}}));
  add("bf16_layered", layered(in(kBf16, encoded("hash6d_f1", 2, {40, 2, kTanh, kNone, true}, kL2))));
  add("fp32_hash", in(kFp32, {2, 3, kHashConfig}), kLarge | kExtreme | kPdf | kSecond);
  add("fp32_nested_100x3_sine_bias",
      in(kFp32, encoded("nested", 5, {100, 3, kSine, kSigmoid, true}, kVariance)), kSecond | kAlone);
  add("layered_hash", layered({2, 3, kHashConfig}), kLarge | kHuge | kExtreme | kPdf | kAlone | kSecond);
  add("layered_no_hidden", layered({21, 3, {FrequencyConfig{2}, {16, 0, kNone, kSiLU, true}, kSmape}}));
  add("layered_21x3_leaky_bias", layered({4, 1, {centred, {21, 3, kLeakyReLU, kNone, true}, kL2}}),
      kLarge | kSecond);
  return table;
}

}  // namespace

const std::map<std::string, Example>& example_models() {
  static const auto examples = make_table();
  return examples;
}

Model make_model(const Stream& stream, const Subject& subject) {
  const Float64Model reference(subject.config, subject.n_inputs, subject.n_outputs);
  std::mt19937 random(1);
  Model model(stream.device(), subject.config, subject.n_inputs, subject.n_outputs);
  model.set_method(subject.method);
  model.set_max_level(stream, subject.max_level);
  model.set_params(stream, lively_params(reference, subject.config.precision, random));
  return model;
}

}  // namespace warpfuse::field
