#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "io/fixture.h"

namespace warpfuse::io {
namespace {

using ImageTest = IoTest;

RC_GTEST_FIXTURE_PROP(ImageTest, WritingLosesNothing, (uint32_t seed)) {
  const int width = *rc::gen::inRange(1, 40);
  const int height = *rc::gen::inRange(1, 40);
  const int channels = *rc::gen::inRange(1, 5);
  for (const Image& image : {random_image<uint8_t>(width, height, channels, seed),
                             random_image<uint16_t>(width, height, channels, seed),
                             random_image<float>(width, height, channels, seed)}) {
    RC_ASSERT(decode(image.bit_depth() == 32 ? encode_exr(image) : encode_png(image)) == image);
  }
}

TEST_F(ImageTest, ContentsDecideTheFormat) {
  name_ = "misnamed.tga";
  const Image image = random_image<uint8_t>(3, 2, 3);
  EXPECT_EQ(decode(encode_png(image)), image);
}

TEST_F(ImageTest, NamesTheFormatsThatItKnows) {
  EXPECT_THAT(decoding("GIF89a"), refused(name_, "PNG, JPEG"));
  EXPECT_THAT(decoding(""), refused(name_, "empty"));
}

TEST_F(ImageTest, SizesHaveLimits) {
  EXPECT_NO_THROW(check_image_size(kMaxImageSide, kMaxImagePixels / kMaxImageSide));
  EXPECT_THROW(check_image_size(kMaxImageSide, kMaxImagePixels / kMaxImageSide + 1), ShapeError);
  EXPECT_THROW(check_image_size(1, kMaxImageSide + 1), ShapeError);
  EXPECT_THROW(check_image_size(INT64_MAX, INT64_MAX), ShapeError);
  EXPECT_THROW(check_image_size(0, 1), ShapeError);
}

TEST_F(ImageTest, WritersRefuseWhatTheyCannotHold) {
  EXPECT_THROW(encode_png(random_image<float>(1, 1, 1)), ShapeError);
  EXPECT_THROW(encode_exr(random_image<uint8_t>(1, 1, 1)), ShapeError);
  EXPECT_THROW(encode_png(random_image<uint8_t>(1, 1, 5)), ShapeError);
  EXPECT_THROW(encode_png(bytes_image(2, 2, 1, {1, 2, 3})), ShapeError);
}

}  // namespace
}  // namespace warpfuse::io
