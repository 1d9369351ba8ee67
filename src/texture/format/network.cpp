#include "texture/format/network.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "io/half.h"
#include "linalg/narrow_float.h"

namespace warpfuse::texture {
namespace {

using linalg::F16Format;

constexpr int kSizeBits = 4;
constexpr int kHalfBits = 16;

/// Calls `visit(first, count, bias)` in the file's order. Taps have a bias of -1.
template <class Visit>
void for_each_row(Shape shape, int channels, const Visit& visit) {
  for (int layer = 0; layer < kLayers; ++layer) {
    for (int row = 0; row < (layer + 1 < kLayers ? shape.width : channels); ++row)
      visit(shape.first_weight(layer) + row * shape.cols(layer), shape.cols(layer),
            shape.first_bias(layer) + row);
  }
  for (int input = 0; input < shape.inputs(); ++input) visit(shape.first_tap(input), kInputTaps, -1);
}

float largest_multiple(int weight_bits) { return static_cast<float>((1 << (weight_bits - 1)) - 1); }

/// Returns what a reader gets.
float put_half(BitWriter& bits, float value) {
  const uint16_t half = F16Format::encode(clamp_magnitude(value, io::kLargestHalf));
  bits.put(half, kHalfBits);
  return F16Format::decode(half);
}

float take_half(BitReader& bits) {
  const float value = F16Format::decode(static_cast<uint16_t>(bits.take(kHalfBits)));
  if (!std::isfinite(value)) throw_invalid("a parameter is not finite");
  return value;
}

}  // namespace

BitWriter write_network(const Network& network, int channels, int weight_bits) {
  const Shape shape = network.shape;
  BitWriter bits;
  for (const int size : {shape.fine, shape.repeats, shape.width}) bits.put(size / kOctet, kSizeBits);
  bits.put(weight_bits, kSizeBits);
  if (weight_bits == 0) return bits;
  const float top = largest_multiple(weight_bits);
  for_each_row(shape, channels, [&](int first, int count, int bias) {
    const std::span<const float> row(&network.params[first], count);
    if (bias >= 0) put_half(bits, network.params[bias]);
    const float largest =
        put_half(bits, std::fabs(std::ranges::max(row, {}, [](float x) { return std::fabs(x); })));
    for (const float weight : row) {
      const float multiple = largest > 0 ? clamp_magnitude(weight / largest * top, top) : 0;
      bits.put(static_cast<uint32_t>(std::lround(multiple + top)), weight_bits);
    }
  });
  return bits;
}

int64_t network_bits(Shape shape, int channels, int weight_bits) {
  int64_t bits = 0;
  for_each_row(shape, channels, [&](int /*first*/, int count, int bias) {
    bits += (bias >= 0 ? 2 : 1) * kHalfBits + count * weight_bits;
  });
  return int64_t{4} * kSizeBits + (weight_bits > 0 ? bits : 0);
}

Network read_network(BitReader& bits, int channels) {
  const Shape shape{.fine = kOctet * bits.take(kSizeBits, 1, 15, "an eighth of the fine features"),
                    .repeats = kOctet * static_cast<int>(bits.take(kSizeBits)),
                    .width = kOctet * bits.take(kSizeBits, 4, kMaxWidth / kOctet, "an eighth of the width")};
  if (shape.repeats > shape.fine || shape.inputs() > kMaxInputs || shape.inputs() % 16 != 0 ||
      shape.width % 16 != 0)
    throw_invalid("the network's sizes do not fit each other");
  Network network{shape, std::vector<float>(shape.params())};
  const auto weight_bits = static_cast<int>(bits.take(kSizeBits));
  if (weight_bits == 0) return network;
  if (weight_bits == 1) throw_invalid("weights have only 1 bit");
  const float top = largest_multiple(weight_bits);
  for_each_row(shape, channels, [&](int first, int count, int bias) {
    if (bias >= 0) network.params[bias] = take_half(bits);
    const float unit = take_half(bits) / top;
    for (float& weight : std::span(&network.params[first], count))
      weight = (static_cast<float>(bits.take(weight_bits)) - top) * unit;
  });
  return network;
}

}  // namespace warpfuse::texture
