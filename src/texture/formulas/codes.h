// Reading the latents of one tile, at either rate.
#pragma once

#include "texture/formulas/tokens.h"

namespace warpfuse::texture {

/// The entropy code is tANS (Duda, 2013), with this many states.
inline constexpr int kStateBits = 10;
inline constexpr int kStates = 1 << kStateBits;
inline constexpr int kMaxCodeWidth = 8;
/// The most that any tile can read, whatever its bits are. So many words of padding follow the last.
inline constexpr int kMaxTileWords = kTileCols * kTileRows * kMaxInputs * (2 * kStateBits + 1) / 32;

WARPFUSE_INLINE uint32_t low_bits(uint32_t word, int count) { return word & ~(~0U << count); }

/// The plain bits and the sign.
WARPFUSE_INLINE int bits_after(int token) { return token > 1 ? token >> 1 : token; }

/// `rest` starts with the bits after the token. From 2 on, a token is a float's exponent and its first bit of
/// mantissa, and the plain bits are the next.
WARPFUSE_INLINE float code_from(int token, uint32_t rest) {
  constexpr int kOne = 254, kTokenShift = 22;
  constexpr uint32_t kTokenBits = 0x1ff << kTokenShift;
  const auto sign_first = static_cast<int32_t>(uint64_t{rest} << 32 >> bits_after(token));
  const uint32_t leading = (token > 1 ? token + kOne : token * kOne) << kTokenShift;
  return float_from_bits(leading | (sign_first >> (31 - kTokenShift) & ~kTokenBits));
}

/// They are aligned.
WARPFUSE_INLINE uint64_t eight_bytes(const unsigned char* bytes) {
#ifdef __CUDACC_RTC__
  return *reinterpret_cast<const uint64_t*>(bytes);
#else
  uint64_t value = 0;
  __builtin_memcpy(&value, bytes, sizeof(value));
  return value;
#endif
}

/// From the lowest bit of each word to the highest.
class BitCursor {
 public:
  static constexpr int kShownBits = 64;
  /// It reads so many, from the one that it is in.
  static constexpr int kHeldWords = 5;

  WARPFUSE_INLINE BitCursor(const uint32_t* words, uint64_t bit)
      : words_(words + bit / 32),
        used_(static_cast<int>(bit % 32)),
        held_{words_[0], words_[1], words_[2], words_[3], words_[4]} {}

  WARPFUSE_INLINE uint64_t peek() const { return uint64_t{aligned(1)} << 32 | aligned(0); }

  /// Up to kShownBits. Words are loaded a turn before they are needed, so that nothing waits for them.
  WARPFUSE_INLINE void skip(int bits) {
    const int moves = (used_ + bits) >> 5;
    used_ = (used_ + bits) & 31;
    words_ += moves;
    WARPFUSE_UNROLL
    for (int i = 0; i < 3; ++i) held_[i] = moves == 0 ? held_[i] : moves == 1 ? held_[i + 1] : held_[i + 2];
    if (moves > 0) held_[3] = words_[3], held_[4] = words_[4];
  }

 private:
  WARPFUSE_INLINE uint32_t aligned(int word) const {
    return static_cast<uint32_t>((uint64_t{held_[word + 1]} << 32 | held_[word]) >> used_);
  }

  const uint32_t* words_;
  int used_;
  uint32_t held_[kHeldWords];
};

/// Where a state leads: to a symbol, and to a state whose lowest bits are still to be read. A GPU's thread
/// spends its time in a chain of these, so they are laid out to have few instructions from one lookup to the
/// next.
///
/// From the top there are the symbol, the known bits of the state, and a 1 that has a 0 below it for each bit
/// to read. States are kept doubled, which makes them offsets in bytes.
struct Transition {
  static constexpr int kSymbolShift = kStateBits + 1;
  static constexpr uint32_t kStateMask = 2 * (kStates - 1);

  /// `start` is from the symbol's count of states up to twice that.
  static WARPFUSE_INLINE uint16_t of(int symbol, int start) {
    const int bits = kStateBits - floor_log2(start);
    return static_cast<uint16_t>((symbol << kSymbolShift) + ((2 * start + 1) << bits) - 2 * kStates);
  }
  static WARPFUSE_INLINE Transition at(const uint16_t* all, uint32_t distribution, uint32_t doubled_state) {
    return {*reinterpret_cast<const uint16_t*>(reinterpret_cast<const char*>(all) +
                                               (distribution * 2 * kStates | doubled_state))};
  }

  WARPFUSE_INLINE int symbol() const { return static_cast<int>(word >> kSymbolShift); }
  WARPFUSE_INLINE int bits() const { return floor_log2(word ^ (word - 1)); }
  WARPFUSE_INLINE int start() const {
    return static_cast<int>((word | 2 * kStates) % (4 * kStates) >> (bits() + 1));
  }

  /// Taking 1 away flips just the bits to be filled in, so the majority of the three is the answer.
  WARPFUSE_INLINE uint32_t next_state(uint32_t doubled_bits) const {
    return ((word & (word - 1)) | ((word | (word - 1)) & doubled_bits)) & kStateMask;
  }

  uint32_t word;
};

/// At a fixed rate a cell's codes lie together, and the cells of a grid row by row and mip by mip.
struct FixedLayout {
  unsigned char widths[kMaxInputs] = {};
  int cell_bits[kGrids] = {};
  uint64_t first_bit[kGrids] = {};

  WARPFUSE_INLINE uint64_t bit_of(const Mip& mip, Grid grid, int x, int y) const {
    const uint32_t cell = mip.first_patch * (grid == kFine ? kPatchBlocks : 1) + y * mip.cols(grid) + x;
    return first_bit[grid] + uint64_t{cell} * cell_bits[grid];
  }
};

/// The code that stands for 0, or would.
WARPFUSE_INLINE float middle_code(int width) { return 0.5F * static_cast<float>((1 << width) - 1); }

/// Follows the chain of states through a tile.
class TileReader {
 public:
  /// The cursor stays one bit behind, which doubles what it shows.
  WARPFUSE_INLINE TileReader(const uint32_t* words, uint64_t bit)
      : bits_(words, bit), state_(2 * bits_.peek() & Transition::kStateMask) {
    bits_.skip(kStateBits - 1);
  }

  WARPFUSE_INLINE int read_class(const uint16_t* transitions, int distribution) {
    const Transition transition = Transition::at(transitions, distribution, state_);
    state_ = transition.next_state(bits_.peek());
    bits_.skip(transition.bits());
    return transition.symbol();
  }

  /// `chosen` has a byte for the distribution of each. Nearly all octets lie within what the cursor shows,
  /// and the others are read again with more care.
  WARPFUSE_INLINE void read_octet(const uint16_t* transitions, uint64_t chosen, float* codes) {
    const uint32_t first_state = state_;
    int used = 0;
    uint64_t shown = bits_.peek();
    WARPFUSE_UNROLL
    for (int i = 0; i < kOctet; ++i) {
      const int length = read_code(transitions, chosen >> 8 * i & 255, shown, codes[i]);
      shown >>= length;
      used += length;
    }
    if (used < BitCursor::kShownBits) return bits_.skip(used);
    state_ = first_state;
    WARPFUSE_UNROLL
    for (int i = 0; i < kOctet; ++i)
      bits_.skip(read_code(transitions, chosen >> 8 * i & 255, bits_.peek(), codes[i]));
  }

 private:
  /// Returns its length.
  WARPFUSE_INLINE int read_code(const uint16_t* transitions, uint32_t distribution, uint32_t shown,
                                float& code) {
    const Transition transition = Transition::at(transitions, distribution, state_);
    state_ = transition.next_state(shown);
    code = code_from(transition.symbol(), shown >> 1 >> transition.bits());
    return transition.bits() + bits_after(transition.symbol());
  }

  BitCursor bits_;
  uint32_t state_;
};

/// A file's latents, in the memory of the device that reads them.
struct Codes {
  Shape shape;
  const uint32_t* words;
  /// In bits, and then the end of the last. Null at a fixed rate.
  const uint64_t* tile_starts;
  /// [distribution][state]: the words of Transitions.
  const uint16_t* transitions;
  /// [class][feature]: a distribution.
  const unsigned char* choices;
  FixedLayout fixed;

  /// Calls `visit(x, y, first, latents)` with eight of a cell's latents at a time, from its `first`.
  /// `of_tokens` are the first of the transitions, which a caller may have nearer to hand.
  template <class Visit>
  WARPFUSE_INLINE void read(const Tile& tile, const uint16_t* of_tokens, Visit&& visit) const {
    if (tile_starts == nullptr) return read_fixed(tile, visit);
    if (tile.grid == kFine) return read_variable<kFine>(tile, of_tokens, visit);
    read_variable<kCoarse>(tile, of_tokens, visit);
  }

 private:
  template <class Visit>
  WARPFUSE_INLINE void read_fixed(const Tile& tile, Visit&& visit) const {
    static_assert(kOctet * kMaxCodeWidth <= BitCursor::kShownBits);
    const unsigned char* widths = fixed.widths + Shape::first_feature(tile.grid);
    tile.for_each_cell([&](int x, int y) {
      BitCursor bits(words, fixed.bit_of(tile.mip, tile.grid, x, y));
      for (int first = 0; first < shape.features_of(tile.grid); first += kOctet) {
        const uint64_t shown = bits.peek();
        int used = 0;
        float latents[kOctet];
        WARPFUSE_UNROLL
        for (int i = 0; i < kOctet; ++i) {
          const int width = widths[first + i];
          latents[i] = static_cast<float>(low_bits(shown >> used, width)) - middle_code(width);
          used += width;
        }
        bits.skip(used);
        visit(x, y, first, latents);
      }
    });
  }

  /// Coarse codes are differences from the cell before.
  template <Grid Own, class Visit>
  WARPFUSE_INLINE void read_variable(const Tile& tile, const uint16_t* of_tokens, Visit&& visit) const {
    TileReader reader(words, tile_starts[tile.index()]);
    int cell_class = kTileStart;
    float latents[kOctet] = {};
    tile.for_each_cell([&](int x, int y) {
      cell_class = reader.read_class(transitions, class_distribution(Own, cell_class));
      const unsigned char* row = choices + cell_class * kMaxInputs + Shape::first_feature(Own);
      uint64_t ahead = eight_bytes(row);
      for (int first = 0; first < shape.features_of(Own); first += kOctet) {
        const uint64_t chosen = ahead;
        if (first + kOctet < shape.features_of(Own)) ahead = eight_bytes(row + first + kOctet);
        float codes[kOctet];
        reader.read_octet(of_tokens, chosen, codes);
        WARPFUSE_UNROLL
        for (int i = 0; i < kOctet; ++i) latents[i] = Own == kCoarse ? latents[i] + codes[i] : codes[i];
        visit(x, y, first, latents);
      }
    });
  }
};

}  // namespace warpfuse::texture
