#include "warpfuse/io/npy.h"

#include "fuzz/target.h"

namespace warpfuse::fuzz {
namespace {

std::string npy_file(const std::string& dict, size_t value_bytes) {
  using namespace std::string_literals;
  return "\x93NUMPY\2\0"s + static_cast<char>(dict.size()) + "\0\0\0"s + dict + std::string(value_bytes, '<');
}

std::vector<std::string> npy_seeds() {
  io::write_npy(scratch_path(), {{2, 3}, {1, 2, 3, 4, 5, 6}});
  return {contents_of(scratch_path()),
          npy_file("{'descr': '>f8', 'fortran_order': True, 'shape': (3L, 2L), }", 48),
          npy_file(R"({"shape":(4,),"fortran_order":False,"descr":"<f2"})", 8)};
}

const Target kNpy(
    "npy", [](std::string_view bytes) { io::read_npy_table(as_file(bytes)); }, npy_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
