#include "texture/format/bits.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "io/bytes.h"

namespace warpfuse::texture {

int BitWriter::number_bits(uint32_t value, int order) {
  return 2 * static_cast<int>(std::bit_width((value >> order) + 1)) - 1 + order;
}

void BitWriter::put_number(uint32_t value, int order) {
  const int zeros = (number_bits(value, order) - order) / 2;
  put(1U << zeros, zeros + 1);
  put(value - (((1U << zeros) - 1) << order), zeros + order);
}

void BitWriter::put_float(float value) { put(std::bit_cast<uint32_t>(value), 32); }

void BitWriter::put_text(std::string_view text) {
  put_number(static_cast<uint32_t>(text.size()));
  for (const char byte : text) put(static_cast<unsigned char>(byte), 8);
}

void BitWriter::put(const BitWriter& other) {
  for (int64_t done = 0; done < other.size_; done += 32)
    put(other.words_[done / 32], static_cast<int>(std::min<int64_t>(32, other.size_ - done)));
}

std::string_view BitWriter::bytes() const {
  return io::bytes_of<uint32_t>(words_).substr(0, (size_ + 7) / 8);
}

uint32_t BitReader::take(int bits) {
  const std::string_view span = io::slice(bytes_, position_ / 8, (position_ % 8 + bits + 7) / 8);
  uint64_t window = 0;
  std::ranges::copy(span, reinterpret_cast<char*>(&window));
  const uint64_t value = window >> position_ % 8 & ((uint64_t{1} << bits) - 1);
  position_ += bits;
  return static_cast<uint32_t>(value);
}

int BitReader::take(int bits, int least, int most, std::string_view what) {
  const int value = static_cast<int>(take(bits));
  if (value < least || value > most)
    throw_invalid(fmt::format("{} is {}, but must be from {} to {}", what, value, least, most));
  return value;
}

uint32_t BitReader::take_number(int order) {
  int zeros = 0;
  while (take(1) == 0) {
    if (++zeros + order > 30) throw_invalid("a number is too long");
  }
  return (((1U << zeros) - 1) << order) + take(zeros + order);
}

float BitReader::take_float() {
  const auto value = std::bit_cast<float>(take(32));
  if (!std::isfinite(value)) throw_invalid("a number is not finite");
  return value;
}

std::string BitReader::take_text() {
  std::string text;
  for (uint32_t left = take_number(); left > 0; --left) text += static_cast<char>(take(8));
  return text;
}

void throw_invalid(std::string_view detail) { io::throw_damaged("texture", detail); }

}  // namespace warpfuse::texture
