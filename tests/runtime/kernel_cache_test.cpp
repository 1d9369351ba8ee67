#include "runtime/cuda/kernel_cache.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "support/compiler.h"
#include "support/files.h"
#include "warpfuse/base/error.h"
#include "warpfuse/io/file.h"

namespace warpfuse::cuda {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr SourceFile kOne[] = {{"value.h", "constexpr int kValue = 1;"}};
constexpr SourceFile kTwo[] = {{"value.h", "constexpr int kValue = 2;"}};
constexpr const char* kText =
    "#include \"value.h\"\nextern \"C\" __global__ void set(int* x) { *x = kValue; }";

class KernelCacheTest : public testing::CompilerTest {
 protected:
  Cubin build(const KernelCache& from) const { return from.find_or_compile(compiler(), program, target); }

  const testing::TemporaryDirectory directory;
  const KernelCache cache{directory / "kernels"};
  const Program program{"set", kText, kOne};
  const Target target{arch_named("sm_86"), 86};
};

TEST_F(KernelCacheTest, ServesWhatItStored) {
  const std::string key = KernelCache::key(compiler(), program, target);
  EXPECT_FALSE(cache.find(key));
  const Cubin compiled = build(cache);
  EXPECT_THAT(compiled.log, HasSubstr("registers"));
  EXPECT_EQ(cache.find(key).value().code, compiled.code);

  cache.store(key, {.code = "planted", .log = "log"});
  EXPECT_EQ(build(cache).code, "planted");
}

TEST_F(KernelCacheTest, KeyCoversSourceIncludesAndTarget) {
  const std::set<std::string> keys = {
      KernelCache::key(compiler(), program, target),
      KernelCache::key(compiler(), {"set", kText, kTwo}, target),
      KernelCache::key(compiler(), {"set", program.text + " ", kOne}, target),
      KernelCache::key(compiler(), program, {target.arch, 90}),
      KernelCache::key(compiler(), program, {arch_named("sm_75"), 86}),
  };
  EXPECT_EQ(keys.size(), 5);
}

TEST_F(KernelCacheTest, RebuildsADamagedEntry) {
  const Cubin compiled = build(cache);
  const std::filesystem::path path = *std::filesystem::directory_iterator(directory / "kernels");
  const std::string whole = io::read_file(path, 1 << 20);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  for (const std::string& damaged : {std::string(), whole.substr(0, 9), whole.substr(0, 99), flipped}) {
    io::write_file(path, damaged);
    EXPECT_EQ(build(cache).code, compiled.code);
    EXPECT_TRUE(cache.find(KernelCache::key(compiler(), program, target)));
  }
}

TEST_F(KernelCacheTest, WorksWithNowhereToWrite) {
  io::write_file(directory / "file", "");  // not even root can make a directory inside a file
  EXPECT_FALSE(build(KernelCache(directory / "file" / "kernels")).code.empty());
  EXPECT_FALSE(build(KernelCache(std::nullopt)).code.empty());
}

TEST_F(KernelCacheTest, ReadersSeeOnlyWholeEntriesWhileOtherProcessesWrite) {
  const Cubin cubin{.code = std::string(1 << 18, 'c'), .log = "log"};
  cache.store("key", cubin);
  std::vector<pid_t> children;
  for (int child = 0; child < 4; ++child) {
    if (children.emplace_back(fork()) != 0) continue;
    for (int round = 0; round < 10; ++round) {
      cache.store("key", cubin);
      if (cache.find("key").value_or(Cubin{}).code != cubin.code) _exit(1);
    }
    _exit(0);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

TEST_F(KernelCacheTest, CompilerErrorsCarryItsMessages) {
  EXPECT_THAT(
      [&] {
        compiler().compile({"broken", "int x = missing_name;"}, target);
      },
      ThrowsMessage<DeviceError>(HasSubstr("missing_name")));
}

TEST_F(KernelCacheTest, CompilerKnowsItsTargets) {
  EXPECT_TRUE(compiler().supports(86));
  EXPECT_FALSE(compiler().supports(990));
}

TEST_F(KernelCacheTest, NoticesSpills) {
  EXPECT_FALSE(build(cache).spills());
  const Program crowded{"crowded", R"(
    extern "C" __global__ void __launch_bounds__(1024, 1) crowded(volatile float* x) {
      float held[100];
      _Pragma("unroll") for (int i = 0; i < 100; ++i) held[i] = x[i];
      _Pragma("unroll") for (int i = 0; i < 100; ++i) x[i] = held[99 - i];
    })"};
  EXPECT_TRUE(compiler().compile(crowded, target).spills());
}

TEST_F(KernelCacheTest, NoticesSerializedWgmma) {
  const Program hasty{"hasty", R"(
    extern "C" __global__ void hasty(float* x, unsigned long long tile) {
      float d[4] = {x[0], x[1], x[2], x[3]};
      asm volatile("wgmma.fence.sync.aligned;");
      for (int i = 0; i < 2; ++i) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(tile));
        d[0] *= x[4];  // touches an accumulator that is in flight
      }
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
      x[0] = d[0] + d[1] + d[2] + d[3];
    })"};
  EXPECT_TRUE(compiler().compile(hasty, {arch_named("sm_90"), 90}).serializes_wgmma());
  EXPECT_FALSE(build(cache).serializes_wgmma());
}

TEST(Compiler, NamesALibraryThatIsNotNvrtc) {
  EXPECT_THAT([] { Compiler("libm.so.6"); }, ThrowsMessage<DeviceError>(HasSubstr("nvrtcVersion")));
  EXPECT_THAT([] { Compiler("/no/such/libnvrtc.so"); }, ThrowsMessage<DeviceError>(HasSubstr("/no/such")));
}

}  // namespace
}  // namespace warpfuse::cuda
