// Bit streams, filled from the lowest bit of each byte.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuse::texture {

class BitWriter {
 public:
  /// `value` fits `bits`, which is up to 32.
  void put(uint32_t value, int bits) {
    const int used = static_cast<int>(size_ % 32);
    const uint64_t shifted = uint64_t{value} << used;
    if (used > 0) words_.back() |= static_cast<uint32_t>(shifted);
    if (used == 0 ? bits > 0 : used + bits > 32)
      words_.push_back(static_cast<uint32_t>(shifted >> (used > 0 ? 32 : 0)));
    size_ += bits;
  }
  /// Exponential-Golomb.
  void put_number(uint32_t value, int order = 0);
  void put_float(float value);
  void put_text(std::string_view text);
  void put(const BitWriter& other);

  int64_t size() const { return size_; }
  std::string_view bytes() const;

  static int number_bits(uint32_t value, int order = 0);

 private:
  std::vector<uint32_t> words_;
  int64_t size_ = 0;
};

/// Throws FileError at the end of the bytes.
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  uint32_t take(int bits);
  /// Throws FileError, naming `what`, if the value is out of range.
  int take(int bits, int least, int most, std::string_view what);
  uint32_t take_number(int order = 0);
  /// Throws FileError unless it is finite.
  float take_float();
  std::string take_text();
  /// From the next whole byte to the end.
  std::string_view rest() const { return bytes_.substr((position_ + 7) / 8); }

 private:
  std::string_view bytes_;
  uint64_t position_ = 0;
};

/// For a file whose checksum is right, but which no correct writer made.
[[noreturn]] void throw_invalid(std::string_view detail);

}  // namespace warpfuse::texture
