// What the host does around a GPU, on the simulated driver that CTest puts on the loader's path. NVRTC is
// real.
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <future>

#include "cli/process.h"
#include "field/bench/benchmarks.h"
#include "measure/gpu_instruments.h"
#include "measure/harness.h"
#include "runtime/cuda/gpu.h"
#include "support/compiler.h"
#include "warpfuse/measure/run.h"

namespace warpfuse::measure {
namespace {

using cli::fails;
using cli::succeeds;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class SimulatedGpu : public testing::CompilerTest {
 protected:
  void SetUp() override {
    CompilerTest::SetUp();
    if (IsSkipped()) return;
    ASSERT_EQ(Device().name(), "Simulated GPU") << "run this test through ctest";
    shell_.run(R"(echo '{"encoding": {"otype": "HashGrid", "n_levels": 2, "log2_hashmap_size": 8},
        "network": {"n_neurons": 16, "n_hidden_layers": 1},
        "optimizer": {"otype": "EMA", "nested": {"otype": "Adam"}}}' > m.json)");
  }

  cli::Shell shell_;
};

/// Launches 7.53 waves of blocks, each of which has an SM to itself.
class Tail final : public Workload {
 public:
  explicit Tail(const Stream& stream)
      : stream_(stream),
        kernel_(stream.device().gpu().load(
            {.name = "idle", .text = R"(extern "C" __global__ void idle() {})", .shared_bytes = 200 << 10})) {
  }

  void run(int64_t /*call*/) override {
    kernel_.doing([] { return cuda::KernelWork{.bytes = 1e6}; }).launch(stream_, 994, 512);
  }
  std::vector<Check> verify() override { return {{"nothing is computed", 0, 0}}; }

 private:
  Stream stream_;
  cuda::Kernel kernel_;
};

TEST_F(SimulatedGpu, AResultHasItsClocksSensorsAndKernels) {
  const Benchmark tail{"tail", "calls/s", 1,
                       [](const Stream& stream, uint32_t) { return std::make_unique<Tail>(stream); }};
  for (const Cache cache : {Cache::kHot, Cache::kCold}) {
    const Result result = Harness({.drops_throttled = true}).run({"", tail, Device(), cache});
    EXPECT_NEAR(result.call_us, 100, 0.01);
    EXPECT_NEAR(result.call_cycles.value(), 198'000, 20);
    EXPECT_THAT(result.readings.front(), FieldsAre(::testing::_, 1980, 61, 350, ElementsAre(), std::nullopt));
    EXPECT_NEAR(result.dropped, result.samples.size(), 1);

    const KernelReport& kernel = result.why.value().kernels.at(0);
    EXPECT_EQ(kernel.occupancy, 0.25);
    EXPECT_EQ(kernel.occupancy_limit, "shared memory");
    EXPECT_THAT(kernel.bytes_per_s, DoubleNear(1e10, 1e6));
    EXPECT_THAT(result.why.value().diagnosis, HasSubstr("7.53 waves lose up to 6%"));
  }
  EXPECT_THAT(environment_of(Device()), Contains(FieldsAre("power limit", "700 W")));
}

TEST_F(SimulatedGpu, ATuningChangesTheLaunchesAtItsOwnSizeAlone) {
  const field::NamedModel model{"", {field::IdentityConfig{}, {16, 1}}, 3, 3};
  const Device device;
  for (const bool is_training : {false, true}) {
    const auto at = [&](int64_t batch) { return field_benchmark("", model, is_training, batch); };
    const SearchSpace space = at(1 << 16).space_on(device).value();
    Settings settings = space.defaults;
    settings["warps"] = settings["warps"] == 4 ? 8 : 4;
    const Stream stream(device.with_tunings({space.tuning(settings)}));
    for (const auto& [batch, warps] :
         {std::pair{80'000, settings["warps"]}, {1 << 17, space.defaults.at("warps")}}) {
      const auto workload = at(batch).prepare(stream, 1);
      workload->run(0);
      EXPECT_EQ(report_kernels(stream, [&] { workload->run(1); }).at(0).threads, 32 * warps) << batch;
    }
  }
}

TEST_F(SimulatedGpu, ATuningReachesABatchThatIsCutIntoChunks) {
  const field::NamedModel model{
      "", {field::GridConfig{.n_levels = 2, .log2_hashmap_size = 8}, {16, 1}}, 2, 3};
  const Device device;
  const Benchmark benchmark = field_benchmark("", model, false, 1'100'000);
  const SearchSpace space = benchmark.space_on(device).value();
  const Stream stream(device.with_tunings({space.tuning(completed(space, {{"warps", 4}}))}));
  const auto workload = benchmark.prepare(stream, 1);
  std::vector<int> threads;
  for (const KernelReport& kernel : report_kernels(stream, [&] { workload->run(0); })) {
    if (kernel.name == "infer") threads.push_back(kernel.threads);
  }
  EXPECT_THAT(threads, ElementsAre(128, 128));
}

// No kernel computes anything here, so each is wrong, and is only found so once all have been loaded and run.
TEST_F(SimulatedGpu, APrecompiledFolderNeedsNoNvrtc) {
  ASSERT_THAT(shell_.run("warpfuse precompile --arch sm_90 --config m.json --output kernels"), succeeds());
  const std::string bench =
      "WARPFUSE_NVRTC=absent WARPFUSE_CACHE_DIR=empty WARPFUSE_KERNELS=kernels "
      "warpfuse bench --seconds 0 --batch 30000 --config m.json '*[0-9]' --json run.json ";
  EXPECT_EQ(shell_.run(bench).status, 1);
  const measure::Run run = load_run(shell_ / "run.json");
  ASSERT_EQ(run.results.size(), 2);
  for (const Result& result : run.results) {
    EXPECT_EQ(result.error, "");
    EXPECT_EQ(result.compiler, compiler().name() + ", precompiled");
    EXPECT_FALSE(result.estimate);
  }
  EXPECT_THAT(shell_.run(bench + "--n-inputs 3").err,
              AllOf(HasSubstr("no intact kernel"), HasSubstr("precompile")));
  EXPECT_THAT(shell_.run(bench + "--arch sm_86").err, HasSubstr("own code path"));
  EXPECT_THAT(shell_.run("WARPFUSE_KERNELS=. warpfuse tune --config m.json"), fails(1, "not a folder that"));
  EXPECT_THAT(
      shell_.run("WARPFUSE_KERNELS=kernels WARPFUSE_TUNING_DIR=tunings warpfuse tune --config m.json").err,
      HasSubstr("--tunable"));
}

cuda::Program idle_program(const std::string& name) {
  return {.name = name, .text = R"(extern "C" __global__ void )" + name + "() {}"};
}

TEST_F(SimulatedGpu, OneThreadsCompilingDoesNotHoldUpAnother) {
  const cuda::Target target{cuda::arch_named("sm_90"), 90};
  const cuda::Program slow = idle_program("slow");
  const cuda::Program quick = idle_program("quick");
  cuda::PrecompiledFolder::create(shell_ / "kernels", compiler())
      .add(quick, target, compiler().compile(quick, target));
  // Whoever asks for the slow one waits for as long as this pipe is open.
  const std::filesystem::path pipe = shell_ / ("kernels/" + source_key(slow, target) + ".kernel");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);

  const Device device({.compiler = shell_ / "kernels"});
  auto first = std::async(std::launch::async, [&] { device.gpu().load(slow); });
  std::ofstream writer(pipe);
  auto second = std::async(std::launch::async, [&] { device.gpu().load(quick); });
  EXPECT_EQ(second.wait_for(std::chrono::seconds(20)), std::future_status::ready);
  writer.close();
  EXPECT_THROW(first.get(), DeviceError);
  EXPECT_NO_THROW(second.get());
}

TEST_F(SimulatedGpu, EightProcessesShareAColdCache) {
  const cuda::Target target{cuda::arch_named("sm_90"), 90};
  const cuda::KernelCache cache(shell_ / "cold cache");
  const cuda::Program program = idle_program("shared");
  const std::string code = compiler().compile(program, target).code;
  std::array<pid_t, 8> processes{};
  for (pid_t& process : processes) {
    process = fork();
    if (process == 0) std::_Exit(cache.find_or_compile(compiler(), program, target).code == code ? 0 : 1);
  }
  for (const pid_t process : processes) {
    int status = -1;
    waitpid(process, &status, 0);
    EXPECT_EQ(status, 0);
  }
  const std::string key = cuda::KernelCache::key(compiler(), program, target);
  EXPECT_EQ(shell_.run("ls -A 'cold cache'").out, key + ".kernel\n");
  EXPECT_TRUE(cache.find(key));
}

// Go is left out, since its kernels take half a minute to compile.
TEST_F(SimulatedGpu, EachPartSaysWhenMemoryRunsOutAndKeepsTheOldOutput) {
  shell_.run("warpfuse field draw --width 16 --output a.png; echo precious | tee old.safetensors old.wft");
  const std::vector<std::string> before = shell_.files();
  for (const std::string command :
       {"field fit a.png --config m.json -o old.safetensors",
        "texture demo-bricks -c --dimensions 32x32 -o old.wft", "spike train ra25 -o old.safetensors",
        "profile --m=64 --n=64 --k=64", "bench --config m.json --batch 999 '*/infer/999'"}) {
    const cli::Outcome outcome = shell_.run("SIMULATED_FREE_MIB=0 warpfuse " + command);
    EXPECT_EQ(outcome.status, 1) << command;
    EXPECT_THAT(outcome.out + outcome.err,
                AllOf(HasSubstr("too little GPU memory"), HasSubstr("has 0 of 81920 MiB free"),
                      Not(HasSubstr("needs 0"))))
        << command;
  }
  EXPECT_EQ(shell_.read("old.safetensors") + shell_.read("old.wft"), "precious\nprecious\n");
  EXPECT_THAT(shell_.files(), ::testing::UnorderedElementsAreArray(before));
}

// Calls with a cold cache need no graph.
constexpr const char* kProfile =
    "warpfuse profile --m=256 --n=256 --k=2048 --cache cold --verification-enabled=false "
    "--providers=warpfuse "
    "--warmup-iterations=0 --profiling-iterations=1 --json run.json ";

TEST_F(SimulatedGpu, AProductRunsFromAPrecompiledFolder) {
  const std::string precompile = "warpfuse precompile --arch sm_90 gemm/f16/256x256x2048 ";
  EXPECT_THAT(shell_.run(precompile), fails(2, "--sm-count"));
  ASSERT_THAT(shell_.run(precompile + "--sm-count 132"), succeeds());
  const std::string profile =
      std::string("WARPFUSE_NVRTC=absent WARPFUSE_CACHE_DIR=empty WARPFUSE_KERNELS=kernels ") + kProfile;
  EXPECT_THAT(shell_.run(profile), succeeds());
  EXPECT_THAT(shell_.run(profile + "--A=bf16").out, HasSubstr("no intact kernel"));
}

TEST_F(SimulatedGpu, ATextureSetDecodesFromAPrecompiledFolder) {
  const std::string compress =
      "warpfuse texture demo-bricks --device cpu -c --dimensions 32x32 --trainingSteps 1 ";
  ASSERT_THAT(shell_.run(compress + "-o ours.wft"), succeeds());
  ASSERT_THAT(shell_.run(compress + "-o other.wft -b 200 --features 40"), succeeds());
  ASSERT_THAT(shell_.run("warpfuse precompile --arch sm_90 --texture ours.wft"), succeeds());
  const std::string decode =
      "WARPFUSE_NVRTC=absent WARPFUSE_CACHE_DIR=empty WARPFUSE_KERNELS=kernels warpfuse texture --device "
      "cuda -D ";
  EXPECT_THAT(shell_.run(decode + "ours.wft"), succeeds());
  const cli::Outcome other = shell_.run(decode + "other.wft");
  EXPECT_EQ(other.status, 1);
  EXPECT_THAT(other.err, HasSubstr("no intact kernel"));
}

TEST_F(SimulatedGpu, TheProfilerSelectsKernels) {
  const std::string profile = std::string(kProfile) + "--kernels='128x128_32x5' --split_k_slices=1,4 ";
  const cli::Outcome on_hopper = shell_.run(profile);
  EXPECT_EQ(on_hopper.status, 1);
  EXPECT_THAT(on_hopper.out, HasSubstr("--arch sm_80"));

  ASSERT_THAT(shell_.run(profile + "--arch sm_80 --output=x"), succeeds());
  const std::vector<Result> results = load_run(shell_ / "run.json").results;
  ASSERT_EQ(results.size(), 2);
  EXPECT_THAT(results[0].kernel, ::testing::StartsWith("mma_f16_128x128_32x5_"));
  EXPECT_EQ(results[0].why.value().kernels.size(), 1);
  EXPECT_EQ(results[1].why.value().kernels.size(), 2) << "the splits are added by a kernel of their own";
  EXPECT_THAT(shell_.read("x.gemm.csv"),
              AllOf(HasSubstr(",parallel,4,"), HasSubstr(",tensorop,f32,128,128,32,")));

  const std::string listed =
      shell_.run("warpfuse profile --mode=enumerate --cta_m=128 --cta_n=256 --ignore-kernels=cluster").out;
  EXPECT_THAT(listed, AllOf(HasSubstr("_128x256_"), Not(HasSubstr("_128x128_")), Not(HasSubstr("cluster"))));
}

TEST_F(SimulatedGpu, AVariantMayBeACompilerOrACodePath) {
  shell_.run(
      "warpfuse precompile --arch sm_90 --config m.json --output kernels\n"
      "warpfuse bench --seconds 0 --batch 999 --config m.json '*/infer/999' --json run.json "
      "--vs arch=sm_86 --vs compiler=kernels," +
      compiler().path().string());
  const std::vector<Result> results = load_run(shell_ / "run.json").results;
  ASSERT_EQ(results.size(), 4);
  EXPECT_THAT(results[1].device, HasSubstr("portable path"));
  EXPECT_THAT(results[2].compiler, HasSubstr("precompiled"));
  EXPECT_THAT(results[3].compiler, Not(HasSubstr("precompiled")));
  for (const Result& result : results) EXPECT_EQ(result.error, "");
}

}  // namespace
}  // namespace warpfuse::measure
