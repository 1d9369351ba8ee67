#include "warpfuse/io/npy.h"

#include <Imath/half.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <sstream>
#include <utility>

#include "io/bytes.h"

namespace warpfuse::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr const char* kDamagedHeader = "its header is damaged; save it again with numpy.save";
// As in NumPy.
constexpr size_t kMaxAxes = 64;

struct Header {
  std::vector<int64_t> shape;
  int value_bytes;
  bool big_endian;
  bool fortran_order;
};

std::string read_bytes(std::istream& file, int64_t count) {
  std::string bytes(count, '\0');
  if (!file.read(bytes.data(), count)) throw FileError(kTruncated);
  return bytes;
}

/// The text of `dict` from after `start` up to one of `ends`.
std::string_view text_after(std::string_view dict, std::string_view start, std::string_view ends) {
  const size_t found = dict.find(start);
  if (found == std::string_view::npos) throw FileError(kDamagedHeader);
  dict.remove_prefix(found + start.size());
  return dict.substr(0, dict.find_first_of(ends));
}

std::vector<int64_t> parse_shape(std::string_view text) {
  std::vector<int64_t> shape;
  // Python 2 ended long integers with an L.
  for (size_t at = 0; (at = text.find_first_not_of(",L", at)) != std::string_view::npos;) {
    const auto [next, error] = std::from_chars(&text[at], text.data() + text.size(), shape.emplace_back());
    if (error != std::errc{}) throw FileError(kDamagedHeader);
    if (shape.size() > kMaxAxes)
      throw FileError(fmt::format("it has more than {} axes; reshape it", kMaxAxes));
    at = next - text.data();
  }
  return shape;
}

/// `dict` is a Python literal, which writers other than NumPy space and quote as they like.
Header parse_header(std::string dict) {
  std::erase_if(dict, [](char letter) { return letter <= ' ' || letter == '\'' || letter == '"'; });
  const std::string_view type = text_after(dict, "descr:", ",}");
  if (type.starts_with('[')) {
    throw FileError("it holds records; convert it with numpy.lib.recfunctions.structured_to_unstructured");
  }
  if (type.size() != 3 || !std::strchr("<>=", type[0]) || type[1] != 'f' || !std::strchr("248", type[2])) {
    throw FileError(fmt::format(
        "its dtype is '{:.16}', not float16, float32 or float64; convert it with astype('float32')", type));
  }
  const std::string_view order = text_after(dict, "fortran_order:", ",}");
  if (order != "True" && order != "False") throw FileError(kDamagedHeader);
  return {parse_shape(text_after(dict, "shape:(", ")")), type[2] - '0', type[0] == '>', order == "True"};
}

Header read_header(std::istream& file) {
  const std::string start = read_bytes(file, kMagic.size() + 2);
  if (start.starts_with("PK")) {
    throw FileError("it is a zip archive, as from numpy.savez or torch.save; save one array with numpy.save");
  }
  if (!start.starts_with(kMagic)) throw FileError("it is not a NumPy .npy file; write one with numpy.save");
  const int version = load<uint8_t>(start, kMagic.size());
  if (version < 1 || version > 3) {
    throw FileError(fmt::format("its format version is {}, not 1, 2 or 3; save it again", version));
  }
  const int64_t length =
      version == 1 ? load<uint16_t>(read_bytes(file, 2), 0) : load<uint32_t>(read_bytes(file, 4), 0);
  if (length > kMaxNpyHeaderBytes) throw FileError(kDamagedHeader);
  return parse_header(read_bytes(file, length));
}

/// Gives, for each value of a file in Fortran order, its place in C order.
class FortranPlaces {
 public:
  explicit FortranPlaces(const std::vector<int64_t>& shape) : axes_(shape.size()) {
    for (int64_t axis = std::ssize(shape) - 1, stride = 1; axis >= 0; stride *= shape[axis--]) {
      axes_[axis] = {shape[axis], stride};
    }
  }

  int64_t next() {
    const int64_t place = place_;
    for (Axis& axis : axes_) {
      place_ += axis.stride;
      if (++axis.index < axis.extent) break;
      place_ -= std::exchange(axis.index, 0) * axis.stride;
    }
    return place;
  }

 private:
  struct Axis {
    int64_t extent;
    int64_t stride;
    int64_t index = 0;
  };
  std::vector<Axis> axes_;
  int64_t place_ = 0;
};

template <class Stored>
void read_values(std::istream& file, const Header& header, std::span<float> values) {
  constexpr size_t kBlockValues = 1 << 14;
  using Bytes = std::array<char, sizeof(Stored)>;
  FortranPlaces places(header.shape);
  for (size_t done = 0; done < values.size();) {
    const size_t count = std::min(kBlockValues, values.size() - done);
    for (Bytes& bytes : load_all<Bytes>(read_bytes(file, count * sizeof(Stored)))) {
      if (header.big_endian) std::ranges::reverse(bytes);
      values[header.fortran_order ? places.next() : done] = static_cast<float>(std::bit_cast<Stored>(bytes));
      ++done;
    }
  }
}

NpyArray decode_npy(std::istream& file, int64_t file_bytes) {
  if (file_bytes == 0) throw FileError("the file is empty");
  const Header header = read_header(file);
  const int64_t needed = array_bytes(header.shape, header.value_bytes);
  if (const int64_t held = file_bytes - file.tellg(); held != needed) {
    throw FileError(fmt::format("the shape [{}] takes {} bytes, but {} follow the header: {}",
                                fmt::join(header.shape, ", "), needed, held,
                                held < needed ? kTruncated : "save one array to a file"));
  }
  if (file_bytes > kMaxNpyBytes) {
    throw FileError(fmt::format("it is longer than the limit of {} bytes; split it", kMaxNpyBytes));
  }
  NpyArray array{header.shape, std::vector<float>(needed / header.value_bytes)};
  if (needed == 0) return array;
  switch (header.value_bytes) {
    case 2: read_values<Imath::half>(file, header, array.values); break;
    case 4: read_values<float>(file, header, array.values); break;
    default: read_values<double>(file, header, array.values);
  }
  return array;
}

void check_filled(const NpyArray& array) {
  if (array_bytes(array.shape, 1) == std::ssize(array.values)) return;
  throw ShapeError(fmt::format("an array of shape [{}] cannot hold {} values", fmt::join(array.shape, ", "),
                               array.values.size()));
}

}  // namespace

void check_table(const NpyArray& array) {
  check_filled(array);
  if (array.shape.size() == 1 || array.shape.size() == 2) return;
  throw ShapeError(fmt::format("the shape is [{}], not [samples] or [samples, columns]; reshape the array",
                               fmt::join(array.shape, ", ")));
}

NpyArray read_npy(const std::filesystem::path& path) {
  std::error_code not_a_file;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path, not_a_file));
  std::ifstream file;
  if (!not_a_file) file.open(path, std::ios::binary);
  if (file.is_open()) return naming_file(path, [&] { return decode_npy(file, size); });

  // A pipe's length is known only once all of it is read. read_file also explains a failure to open.
  return decode_file(path, kMaxNpyBytes, [](const std::string& bytes) {
    std::istringstream copy(bytes);
    return decode_npy(copy, std::ssize(bytes));
  });
}

NpyArray read_npy_table(const std::filesystem::path& path) {
  NpyArray array = read_npy(path);
  naming_file(path, [&] { check_table(array); });
  return array;
}

void write_npy(const std::filesystem::path& path, const NpyArray& array) {
  check_filled(array);
  std::string dict = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                                 fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  // The format asks that the values start at a multiple of 64 bytes.
  constexpr size_t kBytesBeforeDict = 10;
  dict.append(63 - (kBytesBeforeDict + dict.size()) % 64, ' ') += '\n';
  const std::array<uint16_t, 2> version_and_length = {1, static_cast<uint16_t>(dict.size())};
  write_pieces(path, {kMagic, bytes_of<uint16_t>(version_and_length), dict, bytes_of<float>(array.values)});
}

}  // namespace warpfuse::io
