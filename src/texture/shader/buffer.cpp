#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "texture/format/file.h"
#include "texture/shader/layout.h"
#include "warpfuse/texture/shader.h"

namespace warpfuse::texture {
namespace {

class Words {
 public:
  explicit Words(int64_t count) : words_(round_up<int64_t>(count, kQuadWords)) {}

  template <class Number>
  void put(int quad, std::initializer_list<Number> values) {
    std::ranges::transform(values, &words_[quad * kQuadWords],
                           [](Number value) { return std::bit_cast<uint32_t>(value); });
  }
  void put(int quad, const float* values, int count, int stride = 1) {
    for (int i = 0; i < count; ++i)
      words_[quad * kQuadWords + i] = std::bit_cast<uint32_t>(values[i * stride]);
  }
  void copy(int first_word, std::span<const uint32_t> words) {
    std::ranges::copy(words, words_.begin() + first_word);
  }

  std::vector<uint32_t> take() { return std::move(words_); }

 private:
  std::vector<uint32_t> words_;
};

void put_description(Words& words, const Description& description) {
  for (int i = 0; i < description.geometry.mips; ++i) {
    const Mip& mip = description.geometry.mip[i];
    words.put(ShaderLayout::kFirstMip + i, {mip.width, mip.height, mip.first_patch});
  }
  for (int i = 0; i < description.finish.channels; ++i) {
    const auto [offset, scale, low, high] = description.finish.channel[i];
    words.put(ShaderLayout::kFirstChannel + i, {offset, scale, low, high});
  }
}

void put_network(Words& words, const ShaderLayout& layout, const Network& network, const FixedLayout& fixed) {
  const Shape shape = network.shape;
  const float* const params = network.params.data();
  words.put(layout.first_layer_biases, params + shape.first_bias(0), shape.width);
  words.put(layout.output_biases, params + shape.first_bias(2), layout.channels);
  for (int neuron = 0; neuron < shape.width; ++neuron) {
    const int own = layout.first_neuron + neuron * layout.neuron_quads;
    words.put(own, {params[shape.first_bias(1) + neuron]});
    words.put(own + 1, &params[shape.first_weight(1) + neuron * shape.width], shape.width);
    words.put(own + 1 + layout.layer_quads, &params[shape.first_weight(2) + neuron], layout.channels,
              shape.width);
  }
  for (int input = 0; input < shape.inputs(); ++input) {
    const int own = layout.first_input + input * layout.input_quads;
    const unsigned char* const width = &fixed.widths[shape.feature_of(input)];
    const Grid grid = input < kCoarseFeatures ? kCoarse : kFine;
    words.put(own, {std::accumulate(&fixed.widths[Shape::first_feature(grid)], width, 0), int{*width}});
    for (int texel = 0; texel < kBlockTexels; ++texel)
      words.put(own + 1 + texel, &params[shape.first_tap(input) + texel], kCorners, kBlockTexels);
    words.put(own + 1 + kBlockTexels, &params[shape.first_weight(0) + input], shape.width, shape.inputs());
  }
}

}  // namespace

std::vector<uint32_t> shader_buffer(const TextureSet& set) {
  const ShaderLayout layout(set);
  const auto& [description, network, latents] = set.contents();
  const int inputs = network.shape.inputs();
  // The largest set has under 3 GB of latents and mask, so an int can number the words.
  const int mask = kQuadWords * (layout.first_input + inputs * layout.input_quads);
  const int payload = mask + static_cast<int>(description.mask.size());
  const int64_t payload_words = ceil_div<int64_t>(latents.payload_bytes, sizeof(uint32_t));
  // A code is cut from two words, and one of no bits may start at the payload's end.
  Words words(payload + payload_words + 2);

  words.put(ShaderLayout::kHeader,
            {description.geometry.mips, inputs, description.finish.mask_channel, mask});
  for (const Grid grid : {kCoarse, kFine}) {
    const uint64_t bit = latents.fixed.first_bit[grid];
    words.put(ShaderLayout::kFirstGrid + grid, {payload + static_cast<int>(bit / 32),
                                                static_cast<int>(bit % 32), latents.fixed.cell_bits[grid]});
  }
  put_description(words, description);
  put_network(words, layout, network, latents.fixed);
  words.copy(mask, description.mask);
  words.copy(payload, std::span(latents.words).first(payload_words));
  return words.take();
}

}  // namespace warpfuse::texture
