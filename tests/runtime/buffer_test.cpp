#include "warpfuse/runtime/buffer.h"

#include <gmock/gmock.h>

#include <numeric>

#include "support/backends.h"
#include "warpfuse/base/error.h"

namespace warpfuse {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class BufferTest : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(BufferTest);

TEST_P(BufferTest, HoldsWhatWasWritten) {
  Buffer<int> buffer(stream(), std::vector{1, 2, 3});
  EXPECT_THAT(buffer.download(stream()), ElementsAre(1, 2, 3));
  buffer.zero(stream());
  buffer.upload(stream(), std::vector{7});
  EXPECT_THAT(buffer.download(stream()), ElementsAre(7, 0, 0));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.data()) % 256, 0);
}

TEST_P(BufferTest, MayBeEmpty) {
  const int64_t allocations = device().allocation_count();
  Buffer<float> buffer(device(), 0);
  buffer.zero(stream());
  EXPECT_TRUE(buffer.download(stream()).empty());
  EXPECT_EQ(device().allocation_count(), allocations);
}

TEST_P(BufferTest, RefusesACopyThatDoesNotFit) {
  Buffer<int> buffer(device(), 2);
  std::vector<int> three(3);
  EXPECT_THROW(buffer.upload(stream(), three), ShapeError);
  EXPECT_THROW(buffer.download(stream(), three), ShapeError);
}

TEST_P(BufferTest, SaysWhatItHadNoMemoryFor) {
  EXPECT_THAT([&] { Buffer<float>(device(), int64_t{1} << 48, "the table"); },
              ThrowsMessage<OutOfMemoryError>(AllOf(HasSubstr("the table"), HasSubstr("1073741824 MiB"))));
  EXPECT_THROW(Buffer<float>(device(), -1), ShapeError);
  EXPECT_THROW(Buffer<float>(device(), int64_t{1} << 62), ShapeError);

  const int64_t allocations = device().allocation_count();
  EXPECT_EQ(Buffer<float>(device(), 5).size(), 5);
  EXPECT_EQ(device().allocation_count(), allocations + 1);
}

TEST(TensorView, FollowsItsStrides) {
  std::vector<int> values(24);
  std::iota(values.begin(), values.end(), 0);
  EXPECT_EQ(row_major(values.data(), 4, 6)(2, 1), 13);
  EXPECT_EQ(column_major(values.data(), 4, 6)(2, 1), 6);

  const TensorView<const int, 3> mirrored = TensorView<int, 3>{&values[3], {2, 3, 4}, {12, 4, -1}};
  const TensorView<const int, 3> part = mirrored.slice(1, 1, 2);
  EXPECT_EQ(part(1, 0, 3), 16);
  EXPECT_THAT(part.shape, ElementsAre(2, 2, 4));
}

}  // namespace
}  // namespace warpfuse
