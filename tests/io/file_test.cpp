#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "io/fixture.h"

namespace warpfuse::io {
namespace {

namespace fs = std::filesystem;

class FileTest : public IoTest {
 protected:
  int64_t entries() const { return std::distance(fs::directory_iterator(directory_.path()), {}); }
};

TEST_F(FileTest, ReadsUpToTheLimit) {
  EXPECT_EQ(read_file(file("12345"), 5), "12345");
  EXPECT_THAT([&] { read_file(file("12345"), 4); }, refused(name_, "limit of 4 bytes"));
}

TEST_F(FileTest, SaysWhyItCannotRead) {
  EXPECT_THAT([&] { read_file(directory_ / "absent", 9); }, refused("absent", "No such file"));
  EXPECT_THAT([&] { read_file(directory_.path(), 9); }, refused("directory"));
}

TEST_F(FileTest, PipesAreWrittenInPlaceAndReadWithinTheLimit) {
  const fs::path pipe = directory_ / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const auto pass_through = [&](int64_t limit) {
    const std::jthread writer([&] { OutputFile(pipe).publish("12345"); });
    return read_file(pipe, limit);
  };
  EXPECT_EQ(pass_through(5), "12345");
  EXPECT_THAT([&] { pass_through(4); }, refused("limit"));
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(FileTest, NothingAppearsBeforePublishing) {
  const OutputFile output(directory_ / "out");
  EXPECT_EQ(entries(), 0);
  output.publish("");
  EXPECT_EQ(entries(), 1);
  EXPECT_EQ(read_file(output.path(), 0), "");
}

TEST_F(FileTest, RefusesAnUnwritablePathAtOnce) {
  EXPECT_THAT([&] { OutputFile{directory_.path()}; }, refused("not a folder"));
  EXPECT_THAT([&] { OutputFile{directory_ / "absent/out"}; }, refused("absent", "does not exist"));
  EXPECT_THAT([&] { OutputFile{file("") / "out"}; }, refused("Not a directory"));
  EXPECT_THAT([&] { OutputFile{directory_ / std::string(300, 'x')}; }, refused("too long"));
}

TEST_F(FileTest, RefusesAReadOnlyFile) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write any file";
  const fs::path path = file("old");
  fs::permissions(path, fs::perms::owner_read);
  EXPECT_THAT([&] { write_file(path, "new"); }, refused("Permission denied"));
}

TEST_F(FileTest, ReplacingKeepsLinksAndPermissions) {
  const fs::path path = file("old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path, directory_ / "link");
  write_file(directory_ / "link", "new");
  EXPECT_EQ(read_file(path, 9), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(FileTest, AWriteThatFailsHalfWayLeavesNoTrace) {
  const fs::path path = file("old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1 << 20, usual.rlim_max};
  const auto usual_handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT([&] { write_file(path, std::string(2 << 20, 'x')); }, refused(name_, "too large"));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, usual_handler);

  EXPECT_EQ(read_file(path, 9), "old");
  EXPECT_EQ(entries(), 1);
}

TEST_F(FileTest, RacingWritersNeverShowAMixture) {
  constexpr int kSize = 200'000;
  const auto race = [path = directory_ / "shared"](char letter) {
    for (int round = 0; round < 10; ++round) {
      write_file(path, std::string(kSize, letter));
      const std::string seen = read_file(path, kSize);
      if (seen != std::string(kSize, seen[0])) return false;
    }
    return true;
  };
  std::future<bool> rival = std::async(std::launch::async, race, 'a');
  EXPECT_TRUE(race('b'));
  EXPECT_TRUE(rival.get());
  EXPECT_EQ(entries(), 1);
}

}  // namespace
}  // namespace warpfuse::io
