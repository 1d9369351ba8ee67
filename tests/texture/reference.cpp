#include "reference.h"

#include <algorithm>
#include <cmath>

namespace warpfuse::texture {
namespace {

int modulo(int value, int size) { return (value % size + size) % size; }

std::vector<int16_t> draw_codes(const Reference& reference, const std::function<int(int feature)>& draw) {
  std::vector<int16_t> codes(reference.latents.size());
  for (size_t i = 0; i < codes.size(); ++i)
    codes[i] = static_cast<int16_t>(
        draw(reference.shape.feature_of_latent(static_cast<int>(i % reference.shape.patch_latents()))));
  return codes;
}

/// Any symbol can follow any class, at odds that differ widely.
EntropyModel random_model(std::mt19937& random) {
  EntropyModel model{.classes = {3, kMaxClasses}};
  for (unsigned char& choice : model.choices) choice = random() % kTokenDistributions;
  for (int i = 0; i < kDistributions; ++i) {
    std::vector<uint32_t> counts(i < kTokenDistributions
                                     ? kTokens
                                     : model.classes[i < class_distribution(kFine, 0) ? kCoarse : kFine]);
    for (uint32_t& count : counts) count = 1U << random() % 14;
    model.distributions[i] = Distribution::from_counts(counts);
  }
  return model;
}

}  // namespace

Reference Reference::random(const Geometry& geometry, Shape shape, double latent_size, std::mt19937& random) {
  Reference reference{geometry, shape};
  const auto draw = [&](std::vector<double>& to, int count, double deviation) {
    std::normal_distribution<double> normal(0, deviation);
    std::generate_n(std::back_inserter(to), count, [&] { return normal(random); });
  };
  for (int layer = 0; layer < kLayers; ++layer)
    draw(reference.params, shape.rows(layer) * shape.cols(layer), 1 / std::sqrt(shape.cols(layer)));
  draw(reference.params, shape.first_tap() - shape.weights(), 0.3);
  draw(reference.params, shape.inputs() * kInputTaps, 0.5 / latent_size);
  draw(reference.latents, geometry.patches * shape.patch_latents(), latent_size);
  return reference;
}

std::vector<double> Reference::outputs(Place place) const {
  const Mip& mip = geometry.mip[place.mip];
  const int x = modulo(place.x - 2, 16 * mip.across), y = modulo(place.y - 2, 16 * mip.down);
  const auto of_patch = [&](int col, int row) {
    return &latents[static_cast<size_t>(mip.first_patch + row % mip.down * mip.across + col % mip.across) *
                    shape.patch_latents()];
  };
  const auto at_node = [&](int col, int row, int feature) {
    if (feature >= 8) return of_patch(col / 4, row / 4)[(row % 4 * 4 + col % 4) * shape.fine + feature];
    const auto across = [&](int patch_row) {
      return std::lerp(of_patch(col / 4, patch_row)[feature], of_patch(col / 4 + 1, patch_row)[feature],
                       col % 4 / 4.0);
    };
    return std::lerp(across(row / 4), across(row / 4 + 1), row % 4 / 4.0);
  };

  std::vector<double> values(shape.inputs());
  for (int input = 0; input < shape.inputs(); ++input) {
    for (int corner = 0; corner < 4; ++corner) {
      values[input] += params[shape.first_tap(input) + 16 * corner + y % 4 * 4 + x % 4] *
                       at_node(x / 4 + corner % 2, y / 4 + corner / 2, shape.feature_of(input));
    }
  }
  for (int layer = 0; layer < kLayers; ++layer) {
    std::vector<double> next(shape.rows(layer));
    for (int row = 0; row < shape.rows(layer); ++row) {
      next[row] = params[shape.first_bias(layer) + row];
      for (int col = 0; col < shape.cols(layer); ++col)
        next[row] += params[shape.first_weight(layer) + row * shape.cols(layer) + col] * values[col];
      if (row < shape.rows(layer) - 16) next[row] = std::max(next[row], 0.0);
    }
    values = next;
  }
  return values;
}

RandomSet::RandomSet(const Geometry& geometry, Shape shape, int channels, bool is_fixed_rate, uint32_t seed) {
  std::mt19937 random(seed);
  reference = Reference::random(geometry, shape, 40, random);
  PackedLatents packed;
  if (is_fixed_rate) {
    std::vector<int> widths(shape.features());
    for (int& width : widths) width = static_cast<int>(random() % (kMaxCodeWidth + 1));
    codes = draw_codes(reference, [&](int feature) {
      return static_cast<int>(random() % (1U << widths[feature])) - (1 << widths[feature]) / 2;
    });
    for (size_t i = 0; i < codes.size(); ++i)
      reference.latents[i] =
          codes[i] +
          (widths[shape.feature_of_latent(static_cast<int>(i % shape.patch_latents()))] > 0 ? 0.5 : 0);
    packed = pack_fixed({geometry, shape, codes}, widths, 2);
  } else {
    codes = draw_codes(reference, [&](int /*feature*/) {
      const int largest = random() % 2000 == 0 ? kLargestCode : 1 << random() % 7;
      return static_cast<int>(random() % (2 * largest + 1)) - largest;
    });
    std::ranges::copy(codes, reference.latents.begin());
    const EntropyModel model = random_model(random);
    std::vector<unsigned char> classes(Cell{kCoarse, geometry.patches, 0}.index());
    for (size_t i = 0; i < classes.size(); ++i)
      classes[i] = random() % model.classes[i % (1 + kPatchBlocks) == 0 ? kCoarse : kFine];
    packed = pack_variable({geometry, shape, codes}, classes, model, 2);
  }

  Description description{.geometry = geometry, .finish = {.channels = channels}};
  for (int i = 0; i < channels; ++i) {
    description.textures.push_back({{std::to_string(i), i}, 1});
    description.finish.channel[i] = {0.5F, 0.125F, 0, 1};
  }
  const Network network{shape, {reference.params.begin(), reference.params.end()}};
  bytes =
      write_file(write_description(description), write_network(network, channels, kMaxWeightBits), packed);
}

}  // namespace warpfuse::texture
