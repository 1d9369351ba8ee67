// The CUDA source, compiled by the host's compiler and by NVRTC, against the CPU's decoder.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <memory>

#include "base/os.h"
#include "runtime/cuda/gpu.h"
#include "subjects.h"
#include "support/backends.h"
#include "support/compiler.h"
#include "support/files.h"
#include "texture/shader/layout.h"
#include "warpfuse/io/file.h"
#include "warpfuse/runtime/buffer.h"
#include "warpfuse/texture/shader.h"

namespace warpfuse::texture {
namespace {

using ::testing::HasSubstr;

constexpr int kBlockThreads = 64;
constexpr std::string_view kArguments = R"(
  struct Place { int x, y, mip; };
  struct Point { float u, v; int mip; };
)";

/// Defines `run_NAME(words, places, points, results)`, where `indices` declares the `i`, or each, to do.
std::string runner(const Subject& subject, std::string_view qualifiers, std::string_view indices) {
  return fmt::format(R"({0}
    extern "C" {1} void run_{2}(const unsigned* words, const Place* places, const Point* points, float* results) {{
      const int count = {4} + {5};
      {3} {{
        const int j = i - {4};
        const {2}_Texel texel = j < 0 ? {2}_texel(words, places[i].x, places[i].y, places[i].mip)
                                      : {2}_bilinear(words, points[j].u, points[j].v, points[j].mip);
        #pragma unroll
        for (int c = 0; c < {2}_kChannels; ++c) results[i * {2}_kChannels + c] = texel.channel[c];
      }}
    }}
)",
                     shader_source(subject.set, ShaderLanguage::kCuda, subject.name), qualifiers,
                     subject.name, indices, subject.places.size(), subject.points.size());
}

cuda::Program program_of(const Subject& subject) {
  return {"run_" + subject.name,
          std::string(kArguments) +
              runner(subject, "__global__",
                     "if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < count)")};
}

/// All subjects in one translation unit, with stand-ins for what CUDA has built in.
os::SharedLibrary host_library(const std::vector<Subject>& all) {
  std::string source = R"(
    #include <algorithm>
    #include <cmath>
    using std::exp, std::floor, std::max, std::min;
    #define __device__
    #define __forceinline__ inline
    struct alignas(16) int4 { int x, y, z, w; };
    struct alignas(16) float4 { float x, y, z, w; };
    template <class T> T __ldg(const T* value) { return *value; }
    unsigned __funnelshift_r(unsigned low, unsigned long long high, unsigned bits) {
      return (high << 32 | low) >> (bits & 31);
    }
  )";
  source += kArguments;
  for (const Subject& subject : all) source += runner(subject, "", "for (int i = 0; i < count; ++i)");
  const testing::TemporaryDirectory folder;
  io::write_file(folder / "all.cpp", source);
  const std::string command = fmt::format(
      "'{}' -std=c++17 -Wall -Wextra -Werror -Wno-unknown-pragmas -fsanitize=undefined "
      "-fsanitize-undefined-trap-on-error -shared -fPIC '{}' -o '{}'",
      WARPFUSE_HOST_COMPILER, (folder / "all.cpp").string(), (folder / "all.so").string());
  EXPECT_EQ(std::system(command.c_str()), 0);
  return os::SharedLibrary(folder / "all.so");
}

void expect_matches_on_host(const os::SharedLibrary& library, const Subject& subject, const uint32_t* words) {
  void (*run)(const uint32_t*, const Place*, const Point*, float*) = nullptr;
  library.resolve(run, ("run_" + subject.name).c_str());
  std::vector<float> results(subject.result_size());
  run(words, subject.places.data(), subject.points.data(), results.data());
  subject.expect_matches(results);
}

TEST(CudaSource, SetsShareATranslationUnitOnTheHostAndMatchTheCpu) {
  const std::vector<Subject> all = subjects();
  const os::SharedLibrary library = host_library(all);
  for (const Subject& subject : all)
    expect_matches_on_host(library, subject, shader_buffer(subject.set).data());
}

// A real set that large would take seconds and gigabytes. This one claims that a large mip comes before its
// own, whose pages are never touched.
TEST(CudaSource, FindsLatentsBeyond32BitsOfOffset) {
  constexpr int kPatchesBefore = 3 << 19;
  const Subject subject = subjects().at(2);
  ASSERT_EQ(subject.name, "repeated") << "which has no mask to move";
  std::vector<uint32_t> words = shader_buffer(subject.set);
  const auto quad = [&](int index) { return &words[index * kQuadWords]; };
  for (int mip = 0; mip < subject.set.info().mips; ++mip)
    quad(ShaderLayout::kFirstMip + mip)[2] += kPatchesBefore;

  // With a copy of the buffer at the far end, whatever is found by patch can be pointed there.
  const int64_t gap_words =
      int64_t{kPatchesBefore} * kPatchBlocks * quad(ShaderLayout::kFirstGrid + kFine)[2] / 32;
  ASSERT_GT(32 * gap_words, int64_t{1} << 32);
  uint32_t* const coarse = quad(ShaderLayout::kFirstGrid + kCoarse);
  coarse[0] += gap_words - kPatchesBefore / 32 * coarse[2];
  const std::unique_ptr<uint32_t, void (*)(void*)> memory(
      static_cast<uint32_t*>(std::calloc(gap_words + words.size(), sizeof(uint32_t))), &std::free);
  ASSERT_NE(memory, nullptr);
  const uint32_t parameter_words = quad(ShaderLayout::kHeader)[3];
  std::copy_n(words.begin(), parameter_words, memory.get());
  std::ranges::copy(words, memory.get() + gap_words);
  expect_matches_on_host(host_library({subject}), subject, memory.get());
}

class CudaSourceCompileTest : public testing::ArchTest {};
WARPFUSE_FOR_EACH_ARCH(CudaSourceCompileTest);

TEST_P(CudaSourceCompileTest, NvrtcKeepsEachInRegistersWithoutWarnings) {
  const std::vector<Subject> all = subjects();
  std::vector<cuda::Program> programs(all.size());
  std::ranges::transform(all, programs.begin(), program_of);
  for (const cuda::Cubin& cubin : compile(programs))
    EXPECT_THAT(cubin.log, HasSubstr(" 0 bytes stack frame"));
}

class CudaSourceGpuTest : public testing::BackendTest {};
INSTANTIATE_TEST_SUITE_P(On, CudaSourceGpuTest, ::testing::Values("cuda", "sm_86", "sm_75"),
                         [](const auto& backend) { return backend.param; });

TEST_P(CudaSourceGpuTest, MatchesTheCpu) {
  for (const Subject& subject : subjects()) {
    const Buffer<uint32_t> words(stream(), shader_buffer(subject.set));
    const Buffer<Place> places(stream(), subject.places);
    const Buffer<Point> points(stream(), subject.points);
    const Buffer<float> results(device(), subject.result_size());
    const auto blocks = static_cast<int>((places.size() + points.size()) / kBlockThreads + 1);
    device()
        .gpu()
        .load(program_of(subject))
        .launch(stream(), blocks, kBlockThreads, words.data(), places.data(), points.data(), results.data());
    subject.expect_matches(results.download(stream()));
  }
}

}  // namespace
}  // namespace warpfuse::texture
