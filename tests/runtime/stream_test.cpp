#include "warpfuse/runtime/stream.h"

#include <gmock/gmock.h>

#include "support/backends.h"
#include "warpfuse/base/error.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse {
namespace {

using ::testing::ElementsAre;

class StreamTest : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(StreamTest);

TEST_P(StreamTest, GraphRunsOnReplayAlone) {
  Buffer<int> buffer(stream(), std::vector{1, 2});
  const Graph graph(stream(), [&](const Stream& recording) { buffer.zero(recording); });
  EXPECT_THAT(buffer.download(stream()), ElementsAre(1, 2));
  for (int replay = 0; replay < 2; ++replay) {
    buffer.upload(stream(), std::vector{3, 4});
    graph.replay(stream());
    EXPECT_THAT(buffer.download(stream()), ElementsAre(0, 0));
  }
}

TEST_P(StreamTest, SurvivesAGraphThatThrows) {
  const auto fail = [](const Stream& /*recording*/) { throw ShapeError("no"); };
  EXPECT_THROW(Graph(stream(), fail).replay(stream()), ShapeError);
  EXPECT_THAT(Buffer<int>(stream(), std::vector{5}).download(stream()), ElementsAre(5));
}

TEST_P(StreamTest, BorrowedStreamLeavesItsOwnerAlive) {
  Buffer<int> buffer(stream(), std::vector{1});
  buffer.zero(Stream::borrow(device(), stream().native()));
  EXPECT_THAT(buffer.download(stream()), ElementsAre(0));
}

TEST_P(StreamTest, TimesItsWork) {
  Buffer<int> buffer(stream(), std::vector<int>(1 << 20, 1));
  EXPECT_GT(stream().time([&] { buffer.zero(stream()); }), 0);
  EXPECT_EQ(buffer.download(stream()).back(), 0);
}

}  // namespace
}  // namespace warpfuse
