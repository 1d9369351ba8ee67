// The code is a binary arithmetic one, whose probabilities adapt to the states of the texels before.
#include "texture/format/mask.h"

#include <algorithm>
#include <array>
#include <functional>

#include "texture/format/bits.h"
#include "texture/samples.h"

namespace warpfuse::texture {
namespace {

/// Of a square that has more than one state.
constexpr uint32_t kMixed = kMaskStates;

/// What an encoder and a decoder both keep. Leading bytes leave the range as soon as its ends agree on them.
class Range {
 public:
  /// Of a 1, in 65536ths.
  struct Chance {
    int value = 1 << 15;
    int seen = 0;
  };

 protected:
  uint32_t last_for_one(Chance chance) const {
    return low_ + static_cast<uint32_t>(uint64_t{high_ - low_} * chance.value >> 16);
  }

  template <class Shift>
  void narrow(Chance& chance, bool bit, const Shift& shift_out) {
    constexpr int kMemory = 60;
    const uint32_t last = last_for_one(chance);
    (bit ? high_ : low_) = bit ? last : last + 1;
    chance.value += ((bit ? 65535 : 0) - chance.value) / (chance.seen + 2);
    chance.seen = std::min(chance.seen + 1, kMemory);
    for (; (low_ ^ high_) >> 24 == 0; low_ <<= 8, high_ = high_ << 8 | 255) shift_out(low_ >> 24);
  }

  uint32_t low_ = 0;
  uint32_t high_ = UINT32_MAX;
};

class RangeEncoder : Range {
 public:
  bool code(Chance& chance, bool bit) {
    narrow(chance, bit, [&](uint32_t byte) { bytes_ += static_cast<char>(byte); });
    return bit;
  }
  std::string finished() const { return bytes_ + static_cast<char>((low_ >> 24) + 1); }

 private:
  std::string bytes_;
};

class RangeDecoder : Range {
 public:
  explicit RangeDecoder(std::string_view bytes) : bytes_(bytes) {
    for (int i = 0; i < 4; ++i) shift_in();
  }
  bool code(Chance& chance, bool /*unknown*/) {
    const bool bit = window_ <= last_for_one(chance);
    narrow(chance, bit, [&](uint32_t /*byte*/) { shift_in(); });
    return bit;
  }

 private:
  /// The window starts with the code's last byte at the latest. Endless zeros would let a few bytes stand for
  /// many seconds of work.
  void shift_in() {
    if (next_ >= bytes_.size() + sizeof window_ - 1) throw_invalid("the mask's code ends early");
    window_ = window_ << 8 | (next_ < bytes_.size() ? static_cast<unsigned char>(bytes_[next_]) : 0);
    ++next_;
  }

  std::string_view bytes_;
  size_t next_ = 0;
  uint32_t window_ = 0;
};

struct Square {
  const Mip& mip;
  int index;
  int left;
  int top;

  template <class Visit>
  void for_each_texel(const Visit& visit) const {
    for (int y = top; y < std::min(top + kPatchSide, mip.height); ++y) {
      for (int x = left; x < std::min(left + kPatchSide, mip.width); ++x) visit(x, y);
    }
  }

  /// Gives it rows, and each texel in turn the state that `state_at` says.
  template <class StateAt>
  void fill(Mask& mask, const StateAt& state_at) const {
    const size_t rows = mask.size();
    mask[index] = static_cast<uint32_t>(kMaskStates + rows);
    mask.resize(rows + kPatchSide);
    for_each_texel([&](int x, int y) { mask[rows + y - top] |= uint32_t{state_at(x, y)} << 2 * (x - left); });
  }
};

void for_each_square(const Geometry& geometry, const std::function<void(const Square&, int mip)>& visit) {
  for (int level = 0; level < geometry.mips; ++level) {
    const Mip& mip = geometry.mip[level];
    for (int i = 0; i < mip.across * mip.down; ++i)
      visit({mip, mip.first_patch + i, i % mip.across * kPatchSide, i / mip.across * kPatchSide}, level);
  }
}

/// Builds the mask as it goes, so that both directions see the same neighbours. Only an encoder has a
/// `source`.
template <class Coder>
Mask code_mask(Coder& coder, const Geometry& geometry, const Mask* source) {
  constexpr std::array<std::array<int, 2>, 6> kNeighbours = {
      {{-1, 0}, {-2, 0}, {-1, -1}, {0, -1}, {1, -1}, {0, -2}}};
  using StateChances = std::array<Range::Chance, 2>;
  std::vector<StateChances> of_texels(1 << 2 * kNeighbours.size()), of_squares(16);
  std::vector<Range::Chance> of_mixing(16);
  const auto code_state = [&](StateChances& chances, uint32_t state) {
    return !coder.code(chances[0], state != kBetween) ? kBetween
           : coder.code(chances[1], state == kOne)    ? kOne
                                                      : kZero;
  };

  Mask mask(geometry.patches);
  for_each_square(geometry, [&](const Square& square, int /*mip*/) {
    const Mip& mip = square.mip;
    const uint32_t left = square.left > 0 ? std::min(mask[square.index - 1], kMixed) : 0;
    const uint32_t above = square.top > 0 ? std::min(mask[square.index - mip.across], kMixed) : 0;
    const uint32_t own = source != nullptr ? (*source)[square.index] : 0;
    if (!coder.code(of_mixing[4 * left + above], own >= kMixed)) {
      mask[square.index] = code_state(of_squares[4 * left + above], own);
      return;
    }
    square.fill(mask, [&](int x, int y) {
      int context = 0;
      for (const auto& [across, down] : kNeighbours) {
        const bool is_inside = x + across >= 0 && x + across < mip.width && y + down >= 0;
        context = 4 * context + (is_inside ? mask_state(mask.data(), mip, x + across, y + down) : kBetween);
      }
      return code_state(of_texels[context],
                        source != nullptr ? mask_state(source->data(), mip, x, y) : kBetween);
    });
  });
  return mask;
}

}  // namespace

Mask mask_of(const Geometry& geometry, const Texture& texture, int channel) {
  Mask mask(geometry.patches);
  for_each_square(geometry, [&](const Square& square, int mip) {
    const io::Image& image = texture.mips[mip];
    const auto add_square = [&](const auto& samples) {
      const auto state_at = [&](int x, int y) {
        const auto sample = samples[(y * image.width + x) * image.channels + channel];
        return sample == 0 ? kZero : sample == unit_sample<decltype(sample)>() ? kOne : kBetween;
      };
      const MaskState first = state_at(square.left, square.top);
      bool is_mixed = false;
      square.for_each_texel([&](int x, int y) { is_mixed |= state_at(x, y) != first; });
      mask[square.index] = first;
      if (is_mixed) square.fill(mask, state_at);
    };
    std::visit(add_square, image.samples);
  });
  return mask;
}

std::string encode_mask(const Geometry& geometry, const Mask& mask) {
  RangeEncoder encoder;
  code_mask(encoder, geometry, &mask);
  return encoder.finished();
}

Mask decode_mask(const Geometry& geometry, std::string_view bytes) {
  RangeDecoder decoder(bytes);
  return code_mask(decoder, geometry, nullptr);
}

}  // namespace warpfuse::texture
