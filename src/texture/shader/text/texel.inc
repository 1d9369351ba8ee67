// What follows is both GLSL and CUDA. One thread decodes one texel, by the steps of warpfuse's
// docs/texture-format.md. Only unrolled loops index arrays, so that these stay in registers.

struct wft_Texel {
  float channel[wft_kChannels];
};

// GLSL leaves the remainder of a negative number undefined.
WFT_FUNCTION int wft_wrapped(int value, int size) {
  return value < 0 ? size - 1 - (-1 - value) % size : value % size;
}

WFT_FUNCTION float wft_mix(float a, float b, float share) { return a + (b - a) * share; }

// Its width, height and first square of 16 x 16 texels.
WFT_FUNCTION wft_Ints wft_mip(wft_Set set, int mip) {
  return wft_ints(set, wft_kFirstMip + max(0, min(mip, wft_ints(set, wft_kHeader).x - 1)));
}

// `grid` has its first word, its first bit in that and a cell's bits, and `feature` its first bit in a cell
// and its width. Any 32 cells fill whole words, so nothing here counts all the bits, which may exceed 2^32.
WFT_FUNCTION float wft_latent(wft_Set set, wft_Ints grid, int cell, wft_Ints feature) {
  int bit = grid.y + (cell & 31) * grid.z + feature.x;
  int largest = (1 << feature.y) - 1;
  int code = wft_window(set, grid.x + (cell >> 5) * grid.z + (bit >> 5), bit & 31) & largest;
  return float(code) - 0.5f * float(largest);
}

// 0 where the network decides, 1 for zero and 2 for one. A square's word is the state of all its texels, or 3
// more than the place of a word for each of its rows.
WFT_FUNCTION int wft_mask_state(wft_Set set, int mask, int square, int x, int y) {
  int state = wft_word(set, mask + square);
  return state < 3 ? state : (wft_word(set, mask + state - 3 + (y & 15)) >> (2 * (x & 15))) & 3;
}

// `range` has the channel's offset, scale, and lowest and highest levels.
WFT_FUNCTION float wft_finished(wft_Floats range, float value, int mask_state) {
  if (mask_state > 0) return float(mask_state - 1);
  float level = min(max(range.x + range.y * value, range.z), range.w);
  if (range.y == 0.0f) return level;
  return level > 1.0f ? exp(level - 1.0f) : level < -1.0f ? -exp(-level - 1.0f) : level;
}

// x and y count from the top left and wrap around, and the mip is clamped.
WFT_FUNCTION wft_Texel wft_texel(wft_Set set, int x, int y, int mip) {
  wft_Ints header = wft_ints(set, wft_kHeader);
  wft_Ints size = wft_mip(set, mip);
  x = wft_wrapped(x, size.x);
  y = wft_wrapped(y, size.y);
  int across = (size.x + 15) >> 4;
  int down = (size.y + 15) >> 4;
  // The grids start at texel (2, 2), and wrap around.
  int grid_x = x < 2 ? x - 2 + 16 * across : x - 2;
  int grid_y = y < 2 ? y - 2 + 16 * down : y - 2;

  float layer[wft_kWidth];
  WFT_UNROLL
  for (int i = 0; i < wft_kLayerQuads; ++i) {
    wft_Floats biases = wft_floats(set, wft_kFirstLayerBiases + i);
    layer[4 * i] = biases.x;
    layer[4 * i + 1] = biases.y;
    layer[4 * i + 2] = biases.z;
    layer[4 * i + 3] = biases.w;
  }

  // The coarse grid gives 8 inputs, and the fine one the rest.
  WFT_UNROLL
  for (int fine = 0; fine < 2; ++fine) {
    wft_Ints grid = wft_ints(set, wft_kFirstGrid + fine);
    int cols = across << (2 * fine);
    int rows = down << (2 * fine);
    int left = grid_x >> (4 - 2 * fine);
    int right = left + 1 < cols ? left + 1 : 0;
    int row = grid_y >> (4 - 2 * fine);
    int upper = (size.z << (4 * fine)) + row * cols;
    int lower = row + 1 < rows ? upper + cols : upper - row * cols;

    WFT_LOOP
    for (int index = 8 * fine; index < (fine == 0 ? 8 : header.y); ++index) {
      int own = wft_kFirstInput + index * wft_kInputQuads;
      wft_Ints feature = wft_ints(set, own);
      float a = wft_latent(set, grid, upper + left, feature);
      float b = wft_latent(set, grid, upper + right, feature);
      float c = wft_latent(set, grid, lower + left, feature);
      float d = wft_latent(set, grid, lower + right, feature);
      if (fine == 0) {
        // From the corners of 16 x 16 texels to those of this texel's 4 x 4.
        float u = 0.25f * float((grid_x >> 2) & 3);
        float v = 0.25f * float((grid_y >> 2) & 3);
        float upper_left = wft_mix(a, b, u);
        float upper_right = wft_mix(a, b, u + 0.25f);
        float lower_left = wft_mix(c, d, u);
        float lower_right = wft_mix(c, d, u + 0.25f);
        a = wft_mix(upper_left, lower_left, v);
        b = wft_mix(upper_right, lower_right, v);
        c = wft_mix(upper_left, lower_left, v + 0.25f);
        d = wft_mix(upper_right, lower_right, v + 0.25f);
      }
      wft_Floats taps = wft_floats(set, own + 1 + 4 * (grid_y & 3) + (grid_x & 3));
      float value = taps.x * a + taps.y * b + taps.z * c + taps.w * d;
      WFT_UNROLL
      for (int i = 0; i < wft_kLayerQuads; ++i) {
        wft_Floats weights = wft_floats(set, own + 17 + i);
        layer[4 * i] += weights.x * value;
        layer[4 * i + 1] += weights.y * value;
        layer[4 * i + 2] += weights.z * value;
        layer[4 * i + 3] += weights.w * value;
      }
    }
  }

  // The last 16 neurons of both hidden layers are linear. Four at a time, as Mesa unrolls at most 32 turns.
  WFT_UNROLL
  for (int i = 0; i < wft_kWidth - 16; i += 4) {
    layer[i] = max(layer[i], 0.0f);
    layer[i + 1] = max(layer[i + 1], 0.0f);
    layer[i + 2] = max(layer[i + 2], 0.0f);
    layer[i + 3] = max(layer[i + 3], 0.0f);
  }

  float outputs[4 * wft_kOutputQuads];
  WFT_UNROLL
  for (int i = 0; i < wft_kOutputQuads; ++i) {
    wft_Floats biases = wft_floats(set, wft_kOutputBiases + i);
    outputs[4 * i] = biases.x;
    outputs[4 * i + 1] = biases.y;
    outputs[4 * i + 2] = biases.z;
    outputs[4 * i + 3] = biases.w;
  }

  WFT_LOOP
  for (int neuron = 0; neuron < wft_kWidth; ++neuron) {
    int own = wft_kFirstNeuron + neuron * wft_kNeuronQuads;
    float value = wft_floats(set, own).x;
    WFT_UNROLL
    for (int i = 0; i < wft_kLayerQuads; ++i) {
      wft_Floats weights = wft_floats(set, own + 1 + i);
      value += weights.x * layer[4 * i] + weights.y * layer[4 * i + 1] + weights.z * layer[4 * i + 2] +
               weights.w * layer[4 * i + 3];
    }
    if (neuron < wft_kWidth - 16) value = max(value, 0.0f);
    WFT_UNROLL
    for (int i = 0; i < wft_kOutputQuads; ++i) {
      wft_Floats weights = wft_floats(set, own + 1 + wft_kLayerQuads + i);
      outputs[4 * i] += weights.x * value;
      outputs[4 * i + 1] += weights.y * value;
      outputs[4 * i + 2] += weights.z * value;
      outputs[4 * i + 3] += weights.w * value;
    }
  }

  int state = header.z < 0 ? 0 : wft_mask_state(set, header.w, size.z + (y >> 4) * across + (x >> 4), x, y);
  wft_Texel texel;
  WFT_UNROLL
  for (int i = 0; i < wft_kChannels; ++i) {
    wft_Floats range = wft_floats(set, wft_kFirstChannel + i);
    texel.channel[i] = wft_finished(range, outputs[i], i == header.z ? state : 0);
  }
  return texel;
}

// Blends the four texels of a mip around (u, v), which go from 0 to 1 over the texture and wrap around.
WFT_FUNCTION wft_Texel wft_bilinear(wft_Set set, float u, float v, int mip) {
  wft_Ints size = wft_mip(set, mip);
  float x = (u - floor(u)) * float(size.x) - 0.5f;
  float y = (v - floor(v)) * float(size.y) - 0.5f;
  float left = floor(x);
  float top = floor(y);
  // Each is mixed into the mean of those before, so that four equal samples give exactly that sample.
  float total = 0.0f;
  wft_Texel mean;
  WFT_UNROLL
  for (int i = 0; i < wft_kChannels; ++i) mean.channel[i] = 0.0f;
  WFT_LOOP
  for (int corner = 0; corner < 4; ++corner) {
    float weight = ((corner & 1) == 1 ? x - left : left + 1.0f - x) * (corner > 1 ? y - top : top + 1.0f - y);
    wft_Texel texel = wft_texel(set, int(left) + (corner & 1), int(top) + (corner >> 1), mip);
    float share = total > 0.0f ? weight / (total + weight) : 1.0f;
    total += weight;
    WFT_UNROLL
    for (int i = 0; i < wft_kChannels; ++i)
      mean.channel[i] = wft_mix(mean.channel[i], texel.channel[i], share);
  }
  return mean;
}
