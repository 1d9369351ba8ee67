#include "materials.h"

#include <cmath>

#include "base/random_bits.h"
#include "texture/samples.h"

namespace warpfuse::texture {

double pattern(int x, int y, int channel) {
  const double waves = std::sin(0.21 * x + 0.1 * y + channel) * std::cos(0.13 * y - 0.05 * x);
  const double edge = (x + 2 * y) / 23 % 2 == 0 ? 0.15 : -0.15;
  const double grain = static_cast<double>(random_bits(channel % 2, y * 20011 + x) % 1000) / 1000 - 0.5;
  return 0.5 + 0.25 * waves + (channel % 3 - 1) * edge + 0.06 * grain;
}

Texture painted(std::string name, int first_channel, int channels, int width, int height, int bit_depth,
                const Painter& paint) {
  io::Image image{width, height, channels};
  if (bit_depth == 16) image.samples.emplace<std::vector<uint16_t>>();
  if (bit_depth == 32) image.samples.emplace<std::vector<float>>();
  const auto fill = [&]<class Sample>(std::vector<Sample>& samples) {
    for (int i = 0; i < width * height * channels; ++i) {
      const double value = paint(i / channels % width, i / channels / width, first_channel + i % channels);
      samples.push_back(
          static_cast<Sample>(bit_depth == 32 ? value : std::round(value * unit_sample<Sample>())));
    }
  };
  std::visit(fill, image.samples);
  return {{std::move(name), first_channel}, {std::move(image)}};
}

Material usual_material(int width, int height) {
  return {{painted("colour", 0, 3, width, height), painted("height", 3, 1, width, height, 16)}};
}

double sample_of(const io::Image& image, int x, int y, int channel) {
  const auto read = [&]<class Sample>(const std::vector<Sample>& samples) {
    return static_cast<double>(samples[(y * image.width + x) * image.channels + channel]) /
           unit_sample<Sample>();
  };
  return std::visit(read, image.samples);
}

Material decoded(const TextureSet& set) { return Decoder(Device({.device = "cpu"}), set).decompress(); }

}  // namespace warpfuse::texture
