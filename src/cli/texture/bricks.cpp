#include "cli/texture/bricks.h"

#include <algorithm>
#include <cmath>

#include "base/random_bits.h"
#include "runtime/cpu.h"

namespace warpfuse::cli {
namespace {

constexpr int kCourses = 8;
constexpr int kBricksInCourse = 4;

/// From 0 to 1, and the same again after `period` cells either way.
double cell_value(int x, int y, int period) {
  const auto wrapped = [=](int index) { return (index % period + period) % period; };
  return static_cast<double>(random_bits(period, wrapped(y) * period + wrapped(x)) >> 11) * 0x1p-53;
}

double eased(double t) {
  t = std::clamp(t, 0.0, 1.0);
  return t * t * (3 - 2 * t);
}

/// Value noise from -0.5 to 0.5, with so many cells across the unit square.
double wall_noise(double u, double v, int cells) {
  const double left = std::floor(u * cells);
  const double top = std::floor(v * cells);
  const auto along = [&](int y) {
    const auto x = static_cast<int>(left);
    return std::lerp(cell_value(x, y, cells), cell_value(x + 1, y, cells), eased(u * cells - left));
  };
  const auto y = static_cast<int>(top);
  return std::lerp(along(y), along(y + 1), eased(v * cells - top)) - 0.5;
}

struct WallPoint {
  /// 0 in the mortar, and 1 on a brick's face.
  double brick;
  /// From 0 to 1, and one for each brick.
  double tone;
  double grain;

  double height() const { return 0.2 + brick * (0.45 + 0.15 * tone) + 0.15 * grain; }
};

WallPoint wall_at(double u, double v) {
  const double down = v * kCourses;
  const auto course = static_cast<int>(std::floor(down));
  const double across = u * kBricksInCourse + 0.5 * (course % 2);
  const auto column = static_cast<int>(std::floor(across));
  const double to_joint = std::min(std::abs(across - std::round(across)) / kBricksInCourse,
                                   std::abs(down - std::round(down)) / kCourses);
  return {.brick = eased((to_joint + 0.006 * wall_noise(u, v, 40) - 0.005) / 0.008),
          .tone = cell_value(column % kBricksInCourse, course, kCourses),
          .grain = 0.5 * wall_noise(u, v, 12) + 0.3 * wall_noise(u, v, 32) + 0.2 * wall_noise(u, v, 96)};
}

/// The channels of all the maps, from 0 to 1.
std::array<double, 9> wall_texel(double u, double v) {
  constexpr double kStep = 1e-3;
  constexpr double kRelief = 0.015;  // of a height of 1, in widths of the wall
  const WallPoint point = wall_at(u, v);
  const auto slope = [&](double du, double dv) {
    return kRelief * (wall_at(u + du, v + dv).height() - point.height()) / kStep;
  };
  const double right = -slope(kStep, 0);
  const double up = slope(0, kStep);
  const double length = std::hypot(right, up, 1.0);
  const auto colour = [&](double mortar, double dark, double light) {
    return std::lerp(mortar, std::lerp(dark, light, point.tone), point.brick) * (1 + 0.5 * point.grain);
  };
  return {colour(0.72, 0.48, 0.74),
          colour(0.70, 0.20, 0.40),
          colour(0.64, 0.16, 0.26),
          0.5 + 0.5 * right / length,
          0.5 + 0.5 * up / length,
          0.5 + 0.5 / length,
          0.9 - 0.3 * point.brick - 0.3 * point.grain,
          0.55 + 0.4 * point.brick + 0.1 * point.grain,
          point.height()};
}

}  // namespace

texture::Material draw_bricks(int width, int height, int threads) {
  texture::Material material;
  int first_channel = 0;
  for (const auto& [name, channels] :
       {std::pair{"Color", 3}, {"Normal", 3}, {"Roughness", 1}, {"Occlusion", 1}, {"Height", 1}}) {
    material.textures.push_back({.label = {name, first_channel, /*is_srgb=*/first_channel == 0}});
    material.textures.back().mips.push_back(
        {width, height, channels, std::vector<uint8_t>(int64_t{width} * height * channels)});
    first_channel += channels;
  }
  cpu::parallel_for(threads, height, [&](int64_t y, int /*worker*/) {
    for (int x = 0; x < width; ++x) {
      const auto texel = wall_texel((x + 0.5) / width, (static_cast<double>(y) + 0.5) / height);
      for (texture::Texture& map : material.textures) {
        auto& samples = std::get<std::vector<uint8_t>>(map.mips.front().samples);
        for (int c = 0; c < map.channels(); ++c) {
          samples[(y * width + x) * map.channels() + c] =
              std::lround(255 * std::clamp(texel[map.label.first_channel + c], 0.0, 1.0));
        }
      }
    }
  });
  return material;
}

}  // namespace warpfuse::cli
