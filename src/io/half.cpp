#include "io/half.h"

#include <Imath/half.h>

#include "io/bytes.h"

namespace warpfuse::io {

std::string encode_halves(std::span<const float> values) {
  const std::vector<Imath::half> halves(values.begin(), values.end());
  return std::string(bytes_of(std::span(halves)));
}

std::vector<float> decode_halves(std::string_view bytes) {
  const std::vector<Imath::half> halves = load_all<Imath::half>(bytes);
  return {halves.begin(), halves.end()};
}

}  // namespace warpfuse::io
