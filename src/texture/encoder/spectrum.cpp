#include "texture/encoder/spectrum.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/random_bits.h"
#include "linalg/cpu/copy_matrix.h"
#include "linalg/cpu/tile_product.h"
#include "runtime/cpu.h"

namespace warpfuse::texture {
namespace {

using linalg::multiply_tile, linalg::TileEpilogue;

constexpr int kSampledPatches = 1024;
constexpr int kBusiestPatches = 128;
constexpr int kMaxDimensions = kBlockTexels * kOutputs;

template <class Visit>
void for_each_patch(const Geometry& geometry, int threads, const Visit& visit) {
  constexpr int kRun = 32;
  cpu::parallel_for(threads, ceil_div(geometry.patches, kRun), [&](int64_t run, int /*worker*/) {
    for (int i = static_cast<int>(run) * kRun; i < std::min<int64_t>(geometry.patches, (run + 1) * kRun); ++i)
      visit(geometry.patch(i), i);
  });
}

void add_scaled(Axis& sum, float factor, const Axis& term) {
  for (int i = 0; i < kAxes; ++i) sum[i] += factor * term[i];
}

/// Calls `visit(x, y, targets)` for 16 x 16 texels that start `margin` before the patch does.
template <class Visit>
void for_each_texel(const Targets& targets, const Patch& patch, int margin, const Visit& visit) {
  const uint16_t* behind[kCorners];
  for (int corner = 0; corner < kCorners; ++corner) behind[corner] = targets.of_patch(patch.behind(corner));
  for (int y = 0; y < kPatchSide; ++y) {
    for (int x = 0; x < kPatchSide; ++x) {
      const int index =
          Targets::texel_index((x - margin) & (kPatchSide - 1), (y - margin) & (kPatchSide - 1));
      visit(x, y, behind[(y < margin ? 2 : 0) + (x < margin ? 1 : 0)] + int64_t{index} * targets.stride);
    }
  }
}

}  // namespace

Spectrum::Spectrum(const Geometry& geometry, const Targets& targets, int channels, int threads)
    : geometry_(geometry),
      targets_(targets),
      channels_(channels),
      threads_(threads),
      coarse_values_(geometry.patches) {
  find_fine_components(choose_sample(fit_coarse_grid()));
}

/// Patches from all over, and the busiest, which may be all that a decal or a lamp has.
std::vector<int> Spectrum::choose_sample(const std::vector<float>& contrasts) {
  const int64_t all = geometry_.patches, spread = std::min<int64_t>(kSampledPatches, all);
  std::vector<int> patches(all > spread ? kBusiestPatches : 0);
  std::vector<int> indices(all);
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::partial_sort_copy(indices, patches, [&](int a, int b) {
    return std::pair(contrasts[a], a) > std::pair(contrasts[b], b);
  });
  const std::set<int> busiest(patches.begin(), patches.end());
  shares.assign(patches.size(), 1.0F / static_cast<float>(all));
  for (int64_t i = 0; i < spread; ++i) {
    const int64_t first = i * all / spread, end = (i + 1) * all / spread;
    const auto patch = static_cast<int>(first + random_bits(0, i) % (end - first));
    if (busiest.contains(patch)) continue;
    patches.push_back(patch);
    shares.push_back(1.0F / static_cast<float>(spread));
  }
  return patches;
}

std::vector<float> Spectrum::fit_coarse_grid() {
  std::vector<float> contrasts(geometry_.patches);
  std::vector<Axis> means(geometry_.patches);
  for_each_patch(geometry_, threads_, [&](const Patch& patch, int index) {
    std::array<int64_t, kOutputs> sums = {}, squares = {}, counts = {};
    for_each_texel(targets_, patch, kPatchSide / 2, [&](int /*x*/, int /*y*/, const uint16_t* texel) {
      for (int i = 0; i < channels_; ++i) {
        const int64_t level = texel[i] != kIgnoredTarget ? texel[i] : 0;
        sums[i] += level;
        squares[i] += level * level;
        counts[i] += texel[i] != kIgnoredTarget ? 1 : 0;
      }
    });
    for (int i = 0; i < channels_; ++i) {
      if (counts[i] == 0) continue;
      const TargetScale scale = targets_.scales[i];
      const int64_t deviations = squares[i] - sums[i] * sums[i] / counts[i];
      means[index][i] = scale.output_for(static_cast<int>(sums[i] / counts[i]));
      contrasts[index] += scale.unit * scale.unit * static_cast<float>(deviations);
    }
  });

  // Interpolation blurs: round a cell, it has 3/4 of the cell's own value in each direction. Undo that.
  std::vector<Axis> values = means, next(means.size());
  for (int pass = 0; pass < 2; ++pass, std::swap(values, next)) {
    for_each_patch(geometry_, threads_, [&](const Patch& patch, int index) {
      add_scaled(next[index] = values[index], 1, means[index]);
      for (int y = -1; y <= 1; ++y) {
        for (int x = -1; x <= 1; ++x) {
          add_scaled(next[index], (x == 0 ? -0.75F : -0.125F) * (y == 0 ? 0.75F : 0.125F),
                     values[patch.mip.patch(patch.x + x, patch.y + y)]);
        }
      }
    });
  }

  Moments moments = {};
  for (const Axis& value : values) {
    for (int i = 0; i < channels_; ++i) {
      for (int j = 0; j < channels_; ++j) moments[i][j] += value[i] * value[j];
    }
  }
  const auto axes = principal_axes(moments, channels_);
  for (int feature = 0; feature < kCoarseFeatures; ++feature) {
    double energy = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const float value = std::inner_product(values[i].begin(), values[i].end(), axes[feature].begin(), 0.0F);
      coarse_values_[i][feature] = value;
      energy += value * value;
    }
    coarse.push_back({.channels = axes[feature], .power = static_cast<float>(energy / geometry_.patches)});
  }
  return contrasts;
}

void Spectrum::residuals(const Patch& patch, float* rows) const {
  // The first cells' texels lie a little before the patch, where this goes on as if it were the patch.
  Axis corners[kCorners] = {};
  for (int corner = 0; corner < kCorners; ++corner) {
    for (int i = 0; i < kCoarseFeatures; ++i)
      add_scaled(corners[corner], coarse_values_[patch.ahead(corner)][i], coarse[i].channels);
  }
  constexpr int kMargin = kBlockSide / 2;
  for_each_texel(targets_, patch, kMargin, [&](int x, int y, const uint16_t* texel) {
    const float right = (static_cast<float>(x - kMargin) + 0.5F) / kPatchSide;
    const float lower = (static_cast<float>(y - kMargin) + 0.5F) / kPatchSide;
    Axis smooth = {};
    for (int corner = 0; corner < kCorners; ++corner)
      add_scaled(smooth, (corner % 2 == 1 ? right : 1 - right) * (corner / 2 == 1 ? lower : 1 - lower),
                 corners[corner]);
    float* own = rows + int64_t{Targets::texel_index(x, y)} * channels_;
    for (int i = 0; i < channels_; ++i)
      own[i] = texel[i] != kIgnoredTarget ? targets_.scales[i].output_for(texel[i]) - smooth[i] : 0;
  });
}

std::vector<float> Spectrum::basis(int count, int cols) const {
  std::vector<float> matrix(static_cast<size_t>(dimensions()) * cols);
  for (int row = 0; row < dimensions(); ++row) {
    for (int col = 0; col < count; ++col)
      matrix[row * cols + col] = fine[col].shape[row / channels_] * fine[col].channels[row % channels_];
  }
  return matrix;
}

void Spectrum::find_fine_components(const std::vector<int>& patches) {
  constexpr int kParts = 16;
  const int size = dimensions(), sampled = static_cast<int>(patches.size());
  const LargeArray<float> samples(int64_t{sampled} * kPatchBlocks * size);
  const auto rows_of = [&](int64_t sample) {
    return row_major(&samples[sample * kPatchBlocks * size], kPatchBlocks, size);
  };
  std::vector<std::vector<float>> products(kParts);
  cpu::parallel_for(threads_, kParts, [&](int64_t part, int /*worker*/) {
    products[part].resize(static_cast<size_t>(size) * size);
    for (int64_t sample = part; sample < sampled; sample += kParts) {
      const MatrixView<float> rows = rows_of(sample);
      residuals(geometry_.patch(patches[sample]), rows.data);
      for (const float weight = std::sqrt(shares[sample]);
           float& value : std::span(rows.data, size_t{kPatchBlocks} * size))
        value *= weight;
      multiply_tile(linalg::transposed(rows), rows, row_major(products[part].data(), size, size),
                    TileEpilogue::kAdd);
    }
  });
  for (int part = 1; part < kParts; ++part)
    std::ranges::transform(products[0], products[part], products[0].begin(), std::plus());
  const auto for_each_product = [&](const auto& visit) {
    const float* product = products[0].data();
    for (int row = 0; row < size; ++row) {
      for (int texel = 0; texel < kBlockTexels; ++texel) {
        for (int channel = 0; channel < channels_; ++channel)
          visit(row / channels_, texel, row % channels_, channel, *product++);
      }
    }
  };

  Moments of_channels = {};
  for_each_product(
      [&](int s, int t, int i, int j, float product) { of_channels[i][j] += s == t ? product : 0; });
  const auto axes = principal_axes(of_channels, channels_);
  fine.resize(size);
  cpu::parallel_for(threads_, channels_, [&](int64_t own, int /*worker*/) {
    Moments of_texels = {};
    for_each_product([&](int s, int t, int i, int j, float product) {
      of_texels[s][t] += product * axes[own][i] * axes[own][j];
    });
    for (int i = 0; const Axis& shape : principal_axes(of_texels, kBlockTexels))
      fine[own * kBlockTexels + i++] = {axes[own], shape, 0, std::vector<float>(sampled)};
  });

  const std::vector<float> all = basis(size, size);
  cpu::parallel_for(threads_, kParts, [&](int64_t part, int /*worker*/) {
    alignas(64) float coefficients[kPatchBlocks * kMaxDimensions];
    for (int64_t sample = part * sampled / kParts; sample < (part + 1) * sampled / kParts; ++sample) {
      multiply_tile(rows_of(sample), row_major(all.data(), size, size),
                    row_major(coefficients, kPatchBlocks, size), TileEpilogue::kStore);
      for (int i = 0; i < size; ++i) {
        float energy = 0;
        for (int cell = 0; cell < kPatchBlocks; ++cell)
          energy += coefficients[cell * size + i] * coefficients[cell * size + i];
        fine[i].local_powers[sample] = energy / kPatchBlocks / shares[sample];
      }
    }
  });
  for (Component& component : fine)
    component.power = std::inner_product(shares.begin(), shares.end(), component.local_powers.begin(), 0.0F);
}

LargeArray<float> Spectrum::latents(Shape shape, std::span<const float> factors) const {
  const int size = dimensions(), cols = round_up<int>(shape.fine, linalg::kLineFloats);
  const std::vector<float> chosen = basis(shape.fine, cols);
  LargeArray<float> all(int64_t{geometry_.patches} * shape.patch_latents());
  for_each_patch(geometry_, threads_, [&](const Patch& patch, int index) {
    alignas(64) float rows[kPatchBlocks * kMaxDimensions], coefficients[kPatchBlocks * kMaxInputs];
    residuals(patch, rows);
    multiply_tile(row_major(rows, kPatchBlocks, size), row_major(chosen.data(), size, cols),
                  row_major(coefficients, kPatchBlocks, cols), TileEpilogue::kStore);
    float* next = &all[shape.first_latent({kCoarse, index, 0})];
    for (int i = 0; i < kCoarseFeatures; ++i) *next++ = coarse_values_[index][i] * factors[i];
    for (int cell = 0; cell < kPatchBlocks; ++cell) {
      for (int i = 0; i < shape.fine; ++i)
        *next++ = coefficients[cell * cols + i] * factors[kCoarseFeatures + i];
    }
  });
  return all;
}

}  // namespace warpfuse::texture
