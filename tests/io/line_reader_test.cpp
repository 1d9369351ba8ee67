#include "io/line_reader.h"

#include <sys/stat.h>

#include <array>
#include <sstream>

#include "io/fixture.h"

namespace warpfuse::io {
namespace {

class LineReaderTest : public IoTest {
 protected:
  /// A reader of what send() writes.
  LineReader open_pipe() {
    const std::filesystem::path pipe = directory_ / "pipe";
    EXPECT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    // For reading too, or this would wait for a reader.
    writer_.open(pipe, std::ios::in | std::ios::out | std::ios::binary);
    return LineReader(pipe);
  }

  void send(std::string_view text) { writer_ << text << std::flush; }

  std::fstream writer_;
};

TEST_F(LineReaderTest, SeesEachWholeLineThatHasArrived) {
  LineReader reader = open_pipe();
  EXPECT_FALSE(reader.wait(0));
  send("one\ntwo\nthr");
  EXPECT_EQ(reader.next(), "one");
  ASSERT_TRUE(reader.wait(0));
  EXPECT_EQ(reader.next(), "two");
  EXPECT_FALSE(reader.wait(0.001));
  send("ee\nfour");
  ASSERT_TRUE(reader.wait(0));
  EXPECT_EQ(reader.next(), "three");
  EXPECT_FALSE(reader.wait(0));

  writer_.close();
  ASSERT_TRUE(reader.wait(0));
  EXPECT_EQ(reader.next(), "four");
  ASSERT_TRUE(reader.wait(0));
  EXPECT_EQ(reader.next(), std::nullopt);
}

TEST_F(LineReaderTest, GivesTheSameLinesHoweverTheyArrive) {
  LineReader reader = open_pipe();
  std::mt19937 random(1);
  std::stringstream sent;
  std::vector<std::string> lines;
  for (int piece = 0; piece < 1000; ++piece) {
    std::string text(random() % 20, ' ');
    for (char& byte : text) byte = std::array{'a', '\xff', '\0', '\r', '\n'}[random() % 5];
    if (piece == 999) text += '\n';
    send(text);
    sent << text;
    while (reader.wait(0)) lines.push_back(reader.next_even_if_blank().value());
  }
  std::vector<std::string> expected;
  for (std::string line; std::getline(sent, line);) expected.push_back(line);
  EXPECT_EQ(lines, expected);
}

TEST_F(LineReaderTest, GoesOnAfterALinePastTheLimit) {
  const std::string longest(LineReader::kMaxLineBytes, 'x');
  LineReader reader(file(longest + "\n" + longest + "yz\nlast"));
  EXPECT_TRUE(reader.next() == longest);
  EXPECT_THAT([&] { reader.next(); }, refused("line 2", "limit"));
  EXPECT_EQ(reader.next(), "last");
}

}  // namespace
}  // namespace warpfuse::io
