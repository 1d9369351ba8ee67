#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "io/bytes.h"
#include "io/fixture.h"
#include "warpfuse/io/safetensors.h"

namespace warpfuse::io {
namespace {

template <class Length>
std::string with_length(const std::string& text) {
  const auto length = static_cast<Length>(text.size());
  return std::string(bytes_of(std::span(&length, 1))) + text;
}

class SafetensorsTest : public IoTest {
 protected:
  auto reading(const std::string& header, const std::string& data) const {
    return [this, bytes = with_length<uint64_t>(header) + data] { read_safetensors(file(bytes)); };
  }
};

RC_GTEST_FIXTURE_PROP(SafetensorsTest, RoundTrips, ()) {
  const auto word = rc::gen::container<std::string>(rc::gen::inRange<char>(1, 127));
  Safetensors contents{.metadata = {{*word, *word}}};
  for (int count = *rc::gen::inRange(0, 5); count > 0; --count) {
    const auto [dtype, size] =
        *rc::gen::element(std::pair("U8", 1), std::pair("BF16", 2), std::pair("F64", 8));
    const auto shape =
        *rc::gen::container<std::vector<int64_t>>(*rc::gen::inRange(0, 4), rc::gen::inRange<int64_t>(0, 4));
    contents.tensors[*word] = {
        dtype, shape, *rc::gen::container<std::string>(array_bytes(shape, size), rc::gen::arbitrary<char>())};
  }
  RC_ASSERT(read_safetensors(file(encode_safetensors(contents))) == contents);
}

TEST_F(SafetensorsTest, AlignsEachTensor) {
  const std::string bytes =
      encode_safetensors({.tensors = {{"a", {"U8", {1}, "!"}}, {"b", {"F64", {}, "12345678"}}}});
  EXPECT_EQ(bytes.find("12345678!") % 8, 0);
}

TEST_F(SafetensorsTest, ChecksTheHeaderAgainstTheFile) {
  const auto tensor = [](std::string_view dtype, std::string_view shape, std::string_view offsets) {
    return fmt::format(R"({{"t": {{"dtype": "{}", "shape": {}, "data_offsets": {}}}}})", dtype, shape,
                       offsets);
  };
  EXPECT_NO_THROW(reading(tensor("F32", "[1]", "[0, 4]"), "1234")());
  EXPECT_THAT(reading(tensor("F32", "[1]", "[0, 4]"), "123"), refused("truncated"));
  EXPECT_THAT(reading(tensor("F32", "[1]", "[0, 4]"), "12345"), refused("follow the last"));
  EXPECT_THAT(reading(tensor("F32", "[1]", "[1, 5]"), "12345"), refused("gap"));
  EXPECT_THAT(reading(tensor("F32", "[2]", "[0, 4]"), "1234"), refused("'t'", "8 bytes, not 4"));
  EXPECT_THAT(reading(tensor("F32", "[-1]", "[4, 0]"), "1234"), refused("impossible"));
  EXPECT_THAT(reading(tensor("U8", "[1000000000000]", "[0, 1000000000000]"), ""), refused("truncated"));
  EXPECT_THAT(reading(tensor("F33", "[1]", "[0, 4]"), "1234"), refused("F33"));
  EXPECT_THAT(reading(tensor("F32", "[1e300]", "[0, 4]"), "1234"), refused("[1e+300]", "whole numbers"));
  EXPECT_THAT(reading(tensor("F32", "[1]", "[0, 4.5]"), "1234"), refused("whole numbers"));
  EXPECT_THAT(reading(tensor("F32", "[1]", "[4]"), "1234"), refused("two offsets"));
  EXPECT_THAT(reading(tensor("F32", std::string(1 << 20, '['), ""), ""), refused("32 levels deep"));
  EXPECT_THAT(reading(tensor("F32", std::string(1 << 23, ','), ""), ""), refused("8388608 values"));
  EXPECT_THAT(reading(R"({"t": 1})", ""), refused("header"));
  EXPECT_THAT([&] { read_safetensors(file("some other kind of file")); }, refused("not a safetensors file"));
}

TEST_F(SafetensorsTest, RefusesTensorsThatContradictThemselves) {
  EXPECT_THROW(encode_safetensors({.tensors = {{"t", {"F32", {2}, "1234"}}}}), ShapeError);
  EXPECT_THAT([] { StoredTensor({"F16", {2}, "1234"}).floats(); }, refused("F16"));
}

}  // namespace
}  // namespace warpfuse::io
