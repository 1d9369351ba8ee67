#include "warpfuse/io/npy.h"

#include <charconv>

#include "io/bytes.h"

namespace warpfuse::io {
namespace {

constexpr const char* kDamagedHeader = "its header is damaged; save it again with numpy.save";

/// The text of one value in the header, a Python dict, from after its key up to `end`.
std::string_view header_value(std::string_view header, std::string_view key, char end) {
  const size_t key_at = header.find(fmt::format("'{}':", key));
  if (key_at == std::string_view::npos) throw FileError(kDamagedHeader);
  const size_t first = header.find_first_not_of(" (", key_at + key.size() + 3);
  if (first == std::string_view::npos) throw FileError(kDamagedHeader);
  return header.substr(first, header.find(end, first) - first);
}

std::vector<int64_t> parse_shape(std::string_view text) {
  std::vector<int64_t> shape;
  for (size_t at = 0; (at = text.find_first_not_of(", ", at)) != std::string_view::npos;) {
    const auto [next, error] = std::from_chars(&text[at], text.data() + text.size(), shape.emplace_back());
    if (error != std::errc{}) throw FileError(kDamagedHeader);
    at = next - text.data();
  }
  return shape;
}

NpyArray decode_npy(std::string_view bytes) {
  if (!bytes.starts_with("\x93NUMPY")) throw FileError("it is not a NumPy .npy file");
  const std::string_view header = load<uint8_t>(bytes, 6) == 1 ? slice(bytes, 10, load<uint16_t>(bytes, 8))
                                                               : slice(bytes, 12, load<uint32_t>(bytes, 8));
  if (const std::string_view type = header_value(header, "descr", ','); type != "'<f4'") {
    throw FileError(fmt::format("its dtype is {}, not float32; convert it with astype('<f4')", type));
  }
  if (header_value(header, "fortran_order", ',') != "False") {
    throw FileError("it is in Fortran order; convert it with numpy.ascontiguousarray");
  }
  const std::vector<int64_t> shape = parse_shape(header_value(header, "shape", ')'));
  const size_t data_offset = header.data() + header.size() - bytes.data();
  return {shape, load_all<float>(slice(bytes, data_offset, array_bytes(shape, sizeof(float))))};
}

}  // namespace

NpyArray read_npy(const std::filesystem::path& path) { return decode_file(path, kMaxNpyBytes, decode_npy); }

}  // namespace warpfuse::io
