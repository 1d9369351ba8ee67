#include "subjects.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <random>

#include "texture/format/file.h"
#include "warpfuse/texture/decoder.h"

namespace warpfuse::texture {
namespace {

struct Case {
  std::string name;
  Geometry geometry;
  Shape shape;
  int channels;
  int mask_channel = kNoMask;
  int widest_code = kMaxCodeWidth;
};

float uniform(std::mt19937& random, float bound) {
  return std::uniform_real_distribution(-bound, bound)(random);
}

/// Has whole squares of each state, and mixed ones.
Mask random_mask(const Geometry& geometry, std::mt19937& random) {
  Texture texture;
  for (const Mip& mip : std::span(geometry.mip, geometry.mips)) {
    std::vector<float> samples;
    for (int y = 0; y < mip.height; ++y) {
      for (int x = 0; x < mip.width; ++x) {
        const int kind = (x / kPatchSide + y / kPatchSide) % 4;
        samples.push_back(0.5F * static_cast<float>(kind > 0 ? kind - 1 : random() % 3));
      }
    }
    texture.mips.push_back({mip.width, mip.height, 1, samples});
  }
  return mask_of(geometry, texture, 0);
}

TextureSet random_set(const Case& spec, std::mt19937& random) {
  // Ordinary, HDR of either sign, constant beyond 1, and often clamped.
  constexpr Channel kChannels[] = {
      {0.5F, 0.2F, 0, 1}, {0, 2, -4, 5}, {7.5F, 0, 7.5F, 7.5F}, {0.4F, 0.5F, 0.2F, 0.7F}};
  Description description{.geometry = spec.geometry, .finish = {spec.channels, spec.mask_channel}};
  for (int i = 0; i < spec.channels; ++i) {
    description.textures.push_back({{"secret", i}, 1, 32});
    description.finish.channel[i] = kChannels[i % 4];
  }
  if (spec.mask_channel != kNoMask) description.mask = random_mask(spec.geometry, random);

  const Shape shape = spec.shape;
  std::vector<int> widths(shape.features());
  PackedLatents latents;
  for (int i = 0; i < shape.features(); ++i) {
    widths[i] = static_cast<int>(random() % (spec.widest_code + 1));
    for (int64_t cell = 0; cell < spec.geometry.cells(i < kCoarseFeatures ? kCoarse : kFine); ++cell)
      latents.payload.put(low_bits(random(), widths[i]), widths[i]);
  }
  latents.tables = fixed_tables(widths);

  Network network{shape, std::vector<float>(shape.params())};
  for (int i = 0; i < shape.params(); ++i) {
    const int input = i < shape.first_tap() ? -1 : (i - shape.first_tap()) / kInputTaps;
    network.params[i] =
        uniform(random, input < 0 ? 0.25F : std::ldexp(3.0F, -widths[shape.feature_of(input)]));
  }
  return TextureSet(
      write_file(write_description(description), write_network(network, spec.channels, 8), latents));
}

Subject subject_of(const Case& spec) {
  std::mt19937 random(1);
  Subject subject{spec.name, random_set(spec, random)};
  for (int mip = 0; mip < spec.geometry.mips; ++mip) {
    const Mip& own = spec.geometry.mip[mip];
    for (int i = 0; i < own.width * own.height; ++i)
      subject.places.push_back({i % own.width, i / own.width, mip});
  }
  for (const int x : {INT_MIN, -spec.geometry.mip[0].width, -1, spec.geometry.mip[0].width, 1000, INT_MAX}) {
    for (const int mip : {INT_MIN, -1, 1, spec.geometry.mips, INT_MAX}) {
      subject.places.push_back({x, 3, mip});
      subject.places.push_back({5, x, mip});
    }
  }
  subject.points = {{0, 0, 0}, {1, 1, 0}, {-1e-9F, 0.5F, 0}};
  for (int i = 0; i < 60; ++i) subject.points.push_back({uniform(random, 2), uniform(random, 2), i % 5 - 1});
  return subject;
}

}  // namespace

std::vector<Subject> subjects() {
  return {subject_of({"usual", {75, 37, 7}, {32, 8, 64}, 9, 3}),
          subject_of({"widest", {32, 16, 2}, {120, 0, 64}, 16, 12}),
          subject_of({"repeated", {3, 70, 7}, {56, 48, 48}, 4}),
          subject_of({"smallest", {1, 1, 1}, kSmallestShape, 1, kNoMask, 0})};
}

int64_t Subject::result_size() const {
  return (std::ssize(places) + std::ssize(points)) * set.info().channels;
}

void Subject::expect_matches(std::span<const float> results) const {
  const SetInfo& info = set.info();
  const Stream cpu(Device({.device = "cpu"}));
  Decoder decoder(cpu.device(), set);
  std::vector<float> expected(result_size());
  decoder.sample(cpu, places.data(), std::ssize(places), expected.data());

  float* blended = &expected[places.size() * info.channels];
  for (const auto [u, v, mip] : points) {
    const Region all = decoder.whole(std::clamp(mip, 0, info.mips - 1));
    const double x = double{u} * all.width - 0.5, y = double{v} * all.height - 0.5;
    std::array<double, kMaxChannels> sums = {};
    for (const double row : {std::floor(y), std::floor(y) + 1}) {
      for (const double col : {std::floor(x), std::floor(x) + 1}) {
        const Place place{static_cast<int>(col), static_cast<int>(row), mip};
        std::array<float, kMaxChannels> texel = {};
        decoder.sample(cpu, &place, 1, texel.data());
        for (int i = 0; i < info.channels; ++i)
          sums[i] += (1 - std::abs(x - col)) * (1 - std::abs(y - row)) * texel[i];
      }
    }
    blended = std::copy_n(sums.begin(), info.channels, blended);
  }

  ASSERT_EQ(results.size(), expected.size());
  const Finish& finish = set.contents().description.finish;
  for (size_t i = 0; i < expected.size(); ++i) {
    const int channel = static_cast<int>(i % info.channels);
    const bool is_exact = finish.channel[channel].scale == 0 ||
                          (channel == finish.mask_channel && (expected[i] == 0 || expected[i] == 1));
    // A quarter of an 8-bit level. Beyond 1, an error in a level is a relative one in its sample.
    ASSERT_NEAR(results[i], expected[i], is_exact ? 0 : std::max(1.0F, std::abs(expected[i])) / 1024)
        << name << ", texel " << i / info.channels << " (" << places.size() << " places), channel "
        << channel;
  }
}

}  // namespace warpfuse::texture
