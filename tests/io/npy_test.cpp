#include "warpfuse/io/npy.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "io/bytes.h"
#include "io/fixture.h"

namespace warpfuse::io {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;

template <class T>
std::string raw(const std::vector<T>& values) {
  return std::string(bytes_of<T>(values));
}

std::string with_dict(const std::string& dict, const std::string& data, char version = 1) {
  const std::string length = raw<uint32_t>({static_cast<uint32_t>(dict.size())});
  return std::string("\x93NUMPY") + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + dict + data;
}

std::string npy(std::string_view shape, const std::string& data, std::string_view type = "<f4",
                bool fortran = false, char version = 1) {
  return with_dict(fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}  \n", type,
                               fortran ? "True" : "False", shape),
                   data, version);
}

class NpyTest : public IoTest {
 protected:
  NpyArray read(const std::string& bytes) const { return read_npy(file(bytes)); }
  auto reading(const std::string& bytes) const {
    return [this, bytes] { read_npy_table(file(bytes)); };
  }

  const std::string four_ = raw<float>({1, 2, 3, 4});
};

TEST_F(NpyTest, ReadsEveryRank) {
  EXPECT_THAT(read(npy("(2, 2)", four_)), FieldsAre(ElementsAre(2, 2), ElementsAre(1, 2, 3, 4)));
  EXPECT_THAT(read(npy("()", raw<float>({7}))), FieldsAre(ElementsAre(), ElementsAre(7)));
  EXPECT_THAT(read(npy("(0, 3)", "")), FieldsAre(ElementsAre(0, 3), ElementsAre()));
  const NpyArray column = read_npy_table(file(npy("(4,)", four_)));
  EXPECT_EQ(std::pair(column.rows(), column.cols()), std::pair(4L, 1L));
}

RC_GTEST_FIXTURE_PROP(NpyTest, ReadsEveryTypeOrderAndVersion, ()) {
  const int n0 = *rc::gen::element(1, 2, 7, 5000);
  const int n1 = *rc::gen::inRange(1, 4);
  const int n2 = *rc::gen::inRange(1, 4);
  const int size = *rc::gen::element(2, 4, 8);
  const char byte_order = *rc::gen::element('<', '>');
  const bool fortran = *rc::gen::arbitrary<bool>();

  // Binary16 counts the whole numbers from 1024 to 2047 in its mantissa.
  std::vector<float> expected;
  std::string data(n0 * n1 * n2 * size, '\0');
  for (int i = 0; i < n0 * n1 * n2; ++i) {
    const float value = expected.emplace_back(1024 + i % 1021);
    std::string bytes = size == 2   ? raw<uint16_t>({static_cast<uint16_t>(0x6400 + i % 1021)})
                        : size == 4 ? raw<float>({value})
                                    : raw<double>({value});
    if (byte_order == '>') std::ranges::reverse(bytes);
    const int place = fortran ? i / (n1 * n2) + n0 * (i / n2 % n1 + n1 * (i % n2)) : i;
    data.replace(place * size, size, bytes);
  }
  RC_ASSERT(read(npy(fmt::format("({}, {}, {})", n0, n1, n2), data, fmt::format("{}f{}", byte_order, size),
                     fortran, *rc::gen::inRange<char>(1, 4)))
                .values == expected);
}

TEST_F(NpyTest, KeepsValuesAtTheEdgesOfATypesRange) {
  EXPECT_THAT(read(npy("(3,)", raw<uint16_t>({0x0001, 0xfbff, 0x7c00}), "<f2")).values,
              ElementsAre(0x1p-24F, -65504, INFINITY));
  EXPECT_THAT(read(npy("(2,)", raw<double>({1e-300, -1e300}), "<f8")).values, ElementsAre(0, -INFINITY));
}

TEST_F(NpyTest, ReadsOtherWritersHeaders) {
  EXPECT_THAT(read(with_dict(R"({"shape" : (2L,2L),"descr":"<f4","fortran_order":True})", four_)).values,
              ElementsAre(1, 3, 2, 4));
}

TEST_F(NpyTest, NamesWhatItCannotRead) {
  for (const char* type : {"<i4", "|b1", "<c8", "|O", "<f16", "<U1"}) {
    EXPECT_THAT(reading(npy("(4,)", four_, type)), refused(name_, type, "astype"));
  }
  EXPECT_THAT(reading(with_dict("{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (4,)}", four_)),
              refused("records"));
  EXPECT_THAT(reading(npy("(2, 1, 2)", four_)), refused(name_, "[2, 1, 2]", "reshape"));
  EXPECT_THAT(reading(npy("(4,)", four_, "<f4", false, 4)), refused("version is 4"));
  EXPECT_THAT(reading("PK\3\4 and so on"), refused("savez"));
  EXPECT_THAT(reading("0.5, 0.25\n"), refused("not a NumPy"));
  EXPECT_THAT([&] { read_npy(directory_ / "absent"); }, refused("absent", "No such file"));
}

TEST_F(NpyTest, ChecksTheHeaderAgainstTheFile) {
  EXPECT_THAT(reading(npy("(4000000000, 4000000000)", four_)), refused("impossible"));
  EXPECT_THAT(reading(npy("(-4,)", four_)), refused("impossible"));
  EXPECT_THAT(reading(npy("(1000000000000,)", four_)), refused("4000000000000 bytes, but 16", "truncated"));
  EXPECT_THAT(reading(npy("(3,)", four_)), refused("12 bytes, but 16"));
  EXPECT_THAT(reading(npy(fmt::format("({},4)", fmt::join(std::vector(64, 1), ",")), four_)),
              refused("64 axes"));
  EXPECT_THAT(reading(npy("(two,)", four_)), refused("damaged"));
  const std::string whole = npy("(4,)", four_, "<f4", true, 2);
  for (size_t at = 0; at < whole.size(); ++at) {
    EXPECT_THAT(reading(whole.substr(0, at)), refused(name_));
    try {
      EXPECT_EQ(read(std::string(whole).replace(at, 1, "\xff")).values.size(), 4);
    } catch (const FileError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr(name_));
    }
  }
}

TEST_F(NpyTest, WritesWhatNumPyDoes) {
  const auto written = [&](const NpyArray& array) {
    write_npy(directory_ / "out.npy", array);
    return read_file(directory_ / "out.npy", 1000);
  };
  const auto expected = [&](const std::string& shape) {
    const std::string dict = "{'descr': '<f4', 'fortran_order': False, 'shape': " + shape + ", }";
    return with_dict(fmt::format("{:117}\n", dict), four_);
  };
  EXPECT_EQ(written({{4}, {1, 2, 3, 4}}), expected("(4,)"));
  EXPECT_EQ(written({{1, 4}, {1, 2, 3, 4}}), expected("(1, 4)"));
  EXPECT_THROW(written({{5}, {1, 2, 3, 4}}), ShapeError);
}

}  // namespace
}  // namespace warpfuse::io
