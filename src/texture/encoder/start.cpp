#include "texture/encoder/start.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/random_bits.h"
#include "runtime/cpu.h"

namespace warpfuse::texture {
namespace {

/// The lengths of a shape whose texels are all 1, and of the tent that interpolates a coarse cell.
constexpr float kBlockLength = kBlockSide;
constexpr float kTentLength = kPatchSide * 2.0F / 3;

/// The shape covers the quarters of four blocks that touch the cell.
float fine_tap(const Component& component, int corner, int x, int y) {
  constexpr int kHalf = kBlockSide / 2;
  if (corner != y / kHalf * 2 + x / kHalf) return 0;
  return kBlockLength * component.shape[(y ^ kHalf) * kBlockSide + (x ^ kHalf)];
}

float bilinear_tap(int corner, int x, int y) {
  const float right = (static_cast<float>(x) + 0.5F) / kBlockSide,
              lower = (static_cast<float>(y) + 0.5F) / kBlockSide;
  return (corner % 2 == 1 ? right : 1 - right) * (corner / 2 == 1 ? lower : 1 - lower);
}

std::vector<float> peaks_of(std::span<const float> latents, Shape shape, int threads) {
  const int64_t size = shape.patch_latents(), patches = std::ssize(latents) / size;
  std::vector of_parts(threads, std::vector<float>(size));
  cpu::parallel_for(threads, threads, [&](int64_t part, int /*worker*/) {
    for (int64_t patch = patches * part / threads; patch < patches * (part + 1) / threads; ++patch) {
      std::ranges::transform(of_parts[part], latents.subspan(patch * size, size), of_parts[part].begin(),
                             [](float peak, float latent) { return std::max(peak, std::fabs(latent)); });
    }
  });
  std::vector<float> peaks(shape.features());
  for (const std::vector<float>& part : of_parts) {
    for (int i = 0; i < size; ++i)
      peaks[shape.feature_of_latent(i)] = std::max(peaks[shape.feature_of_latent(i)], part[i]);
  }
  return peaks;
}

}  // namespace

Start start_from(const Spectrum& spectrum, Shape shape, uint64_t seed, int threads) {
  Start start{shape, std::vector<float>(shape.params())};
  const auto randomise = [&](int first, int count, float deviation) {
    for (int i = first; i < first + count; ++i) {
      const float uniform = static_cast<float>(random_bits(seed, i) >> 40) * 0x1p-23F - 1;
      start.params[i] = std::numbers::sqrt3_v<float> * deviation * uniform;
    }
  };
  const int first_linear = shape.width - kLinearNeurons;
  const auto weight = [&](int layer, int row, int col) -> float& {
    return start.params[shape.first_weight(layer) + row * shape.cols(layer) + col];
  };
  for (int layer = 0; layer < kLayers; ++layer) {
    const bool is_last = layer + 1 == kLayers;
    randomise(shape.first_weight(layer), (is_last ? kOutputs : first_linear) * shape.cols(layer),
              (is_last ? 0.02F : 1) / std::sqrt(static_cast<float>(shape.cols(layer))));
    for (int i = 0; layer > 0 && i < kLinearNeurons; ++i)
      weight(layer, is_last ? i : first_linear + i, first_linear + i) = 1;
  }
  randomise(shape.first_tap(shape.features()), shape.repeats * kInputTaps, 0.3F);

  std::vector<float> factors;
  for (int feature = 0; feature < shape.features(); ++feature) {
    const bool is_fine = feature >= kCoarseFeatures;
    const Component& component =
        is_fine ? spectrum.fine[feature - kCoarseFeatures] : spectrum.coarse[feature];
    // An input and its weights share the component's amplitude evenly, so that one learning rate suits all.
    const float amplitude = std::sqrt(component.power) / (is_fine ? kBlockLength : 1);
    const float share = std::sqrt(std::max(amplitude, 0.008F));
    factors.push_back(1 / (share * (is_fine ? kBlockLength : 1)));
    start.sizes.push_back(amplitude / share);
    start.effects.push_back(share * (is_fine ? kBlockLength : kTentLength));
    for (int i = 0; i < kLinearNeurons; ++i)
      weight(0, first_linear + i, feature) = share * component.channels[i];
    for (int i = 0; i < kInputTaps; ++i) {
      const int corner = i / kBlockTexels, x = i % kBlockSide, y = i / kBlockSide % kBlockSide;
      start.params[shape.first_tap(feature) + i] =
          is_fine ? fine_tap(component, corner, x, y) : bilinear_tap(corner, x, y);
    }
  }
  start.latents = spectrum.latents(shape, factors);
  start.peaks = peaks_of(start.latents.span(), shape, threads);
  return start;
}

}  // namespace warpfuse::texture
