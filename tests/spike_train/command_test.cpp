#include <fmt/core.h>

#include <csignal>

#include "base/text.h"
#include "cli/process.h"
#include "warpfuse/io/file.h"
#include "warpfuse/spike/trainer.h"

namespace warpfuse::cli {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

/// Open MPI leaks, from plug-ins that it has unloaded before a suppression could name them.
constexpr const char* kMpirun =
    "env LSAN_OPTIONS=detect_leaks=0 mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca "
    "pml ob1";

/// Has tiny.json, which is ra25 with epochs of one pass over the four patterns in pairs.csv.
class SpikeCommand : public ::testing::Test {
 protected:
  SpikeCommand() {
    spike::Model model = spike::built_in_model("ra25");
    model.environment = R"({"Trials": 4})";
    io::write_file(shell_ / "tiny.json", model_json(model));
    std::string table = "name,Input,Output\n";
    for (const int row : {0, 1, 2, 3}) {
      const std::string bits = std::string(25, '0').replace(6 * row, 6, "111111");
      table += fmt::format("{},{},{}\n", row == 0 ? "=first" : "other", bits, bits);
    }
    io::write_file(shell_ / "pairs.csv", table);
  }

  static std::string line(const std::string& words) {
    return "warpfuse spike " + words + " --device cpu --threads 1";
  }
  Outcome run(const std::string& words) const { return shell_.run(line(words)); }
  Outcome run_ranks(const std::string& words) const {
    return shell_.run(fmt::format("{} -n 2 {}", kMpirun, line(words)));
  }
  bool lacks_mpi() const { return shell_.run("command -v mpirun").status != 0; }
  spike::Weights weights_in(const std::string& name) const {
    return spike::setup_of(io::read_safetensors(shell_ / name)).weights.value();
  }

  static constexpr const char* kTrain = "train tiny.json --patterns pairs.csv --stop-after 0 ";
  Shell shell_;
};

TEST_F(SpikeCommand, LearnsATableAndRecallsItFromEitherFile) {
  const Outcome trained =
      run("train tiny.json --patterns pairs.csv --stop-after 3 --log log.tsv --json out.json "
          "--save-weights w.wts.gz --report page.html --trace Output:Vm:3");
  ASSERT_THAT(trained, succeeds());
  EXPECT_THAT(trained.out, HasSubstr("first mastered in epoch"));
  EXPECT_THAT(shell_.read("log.tsv"), StartsWith("run\tepoch\terr\tunit_err\tphase_diff\n1\t1\t1\t"));
  EXPECT_THAT(shell_.read("out.json"), ContainsRegex(R"("mastered_in_epoch": [0-9])"));
  EXPECT_THAT(shell_.read("page.html"),
              AllOf(HasSubstr("unit_err"), HasSubstr("Hidden2"), HasSubstr("Output, unit 3")));

  EXPECT_THAT(run("test tiny.safetensors --log recall.tsv").out, ContainsRegex("mean +0.0000"));
  EXPECT_THAT(shell_.read("recall.tsv"),
              AllOf(HasSubstr("\"Output[24]\"\n"), HasSubstr("\"'=first\"\t0\t0\t")));
  EXPECT_THAT(run("test tiny.json --patterns pairs.csv --weights w.wts.gz --ndata 3").out,
              ContainsRegex("mean +0.0000"));
  ASSERT_THAT(run("model tiny.safetensors --save-weights again.wts.gz"), succeeds());
  EXPECT_TRUE(shell_.read("again.wts.gz") == shell_.read("w.wts.gz"));
  const Outcome untrained = run("test tiny.json --patterns pairs.csv");
  EXPECT_THAT(untrained.out, ContainsRegex("mean +1.0000"));
  EXPECT_THAT(untrained.err, HasSubstr("untrained"));
}

TEST_F(SpikeCommand, CtrlCSavesWhatResumesExactly) {
  const std::string train = std::string(kTrain) + "--epochs 12 --runs 2 ";
  ASSERT_THAT(run(train + "-o whole.safetensors --log whole.tsv"), succeeds());
  const Outcome stopped = shell_.interrupt(line(train + "-o parts.safetensors"), "epoch", SIGINT);
  EXPECT_EQ(stopped.status, 128 + SIGINT);
  EXPECT_THAT(stopped.out, HasSubstr("--resume carries on"));
  ASSERT_THAT(
      shell_.run("rm tiny.json pairs.csv; " + line("train --resume parts.safetensors --log parts.tsv")),
      succeeds());
  EXPECT_EQ(split(shell_.read("parts.tsv"), '\n').size(), 1 + 24 + 1U);
  EXPECT_EQ(shell_.read("parts.tsv"), shell_.read("whole.tsv"));
  EXPECT_TRUE(shell_.read("parts.safetensors") == shell_.read("whole.safetensors"));
  EXPECT_THAT(run("train --resume parts.safetensors"), fails(2, "has finished", "--epochs"));
}

TEST_F(SpikeCommand, AModelThatIsWrittenOutTrainsAsTheBuiltInDoes) {
  ASSERT_THAT(run("model ra25 --output mine.json"), succeeds());
  EXPECT_EQ(run("model mine.json").out, shell_.read("mine.json"));
  ASSERT_THAT(run("train ra25 --ndata 16 --epochs 1"), succeeds());
  ASSERT_THAT(run("train mine.json --ndata 16 --epochs 1"), succeeds());
  EXPECT_TRUE(weights_in("mine.safetensors") == weights_in("ra25.safetensors"));
  ASSERT_THAT(
      run("train mine.json --ndata 16 --epochs 1 --set Hidden1:Inhib.Layer.Gi=1.3 -o mine.safetensors"),
      succeeds());
  EXPECT_FALSE(weights_in("mine.safetensors") == weights_in("ra25.safetensors"));
}

TEST_F(SpikeCommand, KeepsAnEarlierRunAndSaysWhatItIgnores) {
  const std::string train = std::string(kTrain) + "--epochs 1";
  ASSERT_THAT(run(train), succeeds());
  const spike::Weights first = weights_in("tiny.safetensors");
  ASSERT_THAT(shell_.run("SLURM_STEP_NUM_TASKS=4 WARPFUSE_MPI=none " + line(train + " --seed 2")),
              succeeds());
  EXPECT_TRUE(weights_in("tiny.safetensors") == first);
  EXPECT_FALSE(weights_in("tiny-2.safetensors") == first);
  EXPECT_THAT(run("test tiny.safetensors --seed 2").err, HasSubstr("--seed has no effect"));
  io::write_file(shell_ / "half.csv", "Input\n" + std::string(25, '1') + "\n");
  EXPECT_THAT(run("test tiny.safetensors --patterns half.csv").err, HasSubstr("no values for Output"));
}

TEST_F(SpikeCommand, ReadsBackLinearWeightsThatHavePassedOne) {
  ASSERT_THAT(
      run("train ra25 --epochs 4 --ndata 4 --set Path:SWts.Adapt.SigGain=1 --set context:SlowInterval=4 "
          "--set Layer:Learn.TrgAvgAct.SynScaleRate=2 --set context:MinusCycles=100"),
      succeeds());
  float largest = 0;
  for (const spike::PathWeights& path : weights_in("ra25.safetensors").paths)
    largest = std::max(largest, std::ranges::max(path.linear_weights));
  EXPECT_GT(largest, 1);
  EXPECT_THAT(run("test ra25.safetensors"), succeeds());
}

TEST_F(SpikeCommand, BadUsageAndBadFilesAreRefusedBeforeTheWork) {
  EXPECT_THAT(run("train"), fails(2, "MODEL"));
  EXPECT_THAT(run("train ra52"), fails(1, "ra52", "ra25"));
  EXPECT_THAT(run("train --resume a.safetensors --ndata 2"), fails(2, "NData"));
  EXPECT_THAT(run("train --resume pairs.csv"), fails(1, "pairs.csv"));
  EXPECT_THAT(run("train a.safetensors"), fails(2, "--output", "--resume"));
  EXPECT_THAT(run("train deepfsa --set Hidden:Inhib.Layr.Gi=1"), fails(1, "Inhib.Layer.Gi"));
  EXPECT_THAT(run("train ra25 -o w.wts.gz"), fails(2, "--save-weights"));
  EXPECT_THAT(run("train ra25 --log absent/log.tsv"), fails(1, "absent"));
  EXPECT_THAT(run("train ra25 --log same --report same"), fails(2, "two outputs"));
  EXPECT_THAT(run("train ra25 --patterns pairs.csv --log pairs.csv"), fails(1, "also an input"));
  EXPECT_THAT(run("train bench --patterns pairs.csv"), fails(1, "pairs.csv"));
  EXPECT_THAT(run("train ra25 --report p.html --trace Outpt:Vm"), fails(2, "Output"));
  EXPECT_THAT(run("train ra25 --report p.html --trace Output:VmDnd"), fails(2, "VmDend"));
  EXPECT_THAT(run("train ra25 --report p.html --trace Output:Vm:25"), fails(2, "0 to 24"));
  EXPECT_THAT(run("benchmark --ndata 1,,2"), fails(2, "--ndata"));
  EXPECT_THAT(shell_.run("warpfuse bench spike/ra25/0/cpu"), fails(1, "NData"));
  EXPECT_THAT(shell_.files(), UnorderedElementsAre("tiny.json", "pairs.csv"));
}

TEST_F(SpikeCommand, BenchmarksGiveTimesAndAreVerified) {
  const Outcome table = run("benchmark tiny.json --trials 2 --ndata 1,4");
  EXPECT_THAT(table.out,
              ContainsRegex("Speed-up over NData 1\nNData +1 thread\n +1 +1.00x\n +4 +[0-9.]+x\n"));
  EXPECT_THAT(shell_.run("warpfuse bench spike/ra25/50/cpu --threads 1 --json b.json"), succeeds());
  EXPECT_THAT(shell_.read("b.json"), AllOf(HasSubstr("trials/s"), HasSubstr(R"("verified": true)")));
}

TEST_F(SpikeCommand, ProcessesThatCannotMeetDoNotTrainApart) {
  EXPECT_THAT(shell_.run("OMPI_COMM_WORLD_SIZE=2 WARPFUSE_MPI=./absent.so " + line("train ra25")),
              fails(1, "one of 2 processes", "absent.so"));
  EXPECT_THAT(shell_.run("PMI_SIZE=2 " + line("test ra25")), fails(2, "without mpirun"));
}

TEST_F(SpikeCommand, TwoRanksOfTwoMatchOneOfFourAndResumeExactly) {
  if (lacks_mpi()) GTEST_SKIP() << "mpirun is not on the path";
  const std::string train = kTrain;
  ASSERT_THAT(run(train + "--ndata 4 --epochs 1 -o one.safetensors --log one.tsv"), succeeds());
  const Outcome two =
      run_ranks(train + "--ndata 2 --epochs 1 -o two.safetensors --log two.tsv --json two.json");
  ASSERT_THAT(two, succeeds());
  EXPECT_EQ(two.out.find("Saved"), two.out.rfind("Saved"));
  EXPECT_THAT(shell_.read("two.json"), HasSubstr(R"("ranks": 2)"));
  const spike::Weights expected = weights_in("one.safetensors");
  const spike::Weights found = weights_in("two.safetensors");
  EXPECT_NE(found.paths[0].weights, initial_weights(spike::built_in_model("ra25"), 1337).paths[0].weights);
  for (size_t path = 0; path < expected.paths.size(); ++path) {
    EXPECT_THAT(found.paths[path].weights,
                ::testing::Pointwise(::testing::FloatNear(1e-6F), expected.paths[path].weights));
  }

  ASSERT_THAT(run_ranks(train + "--ndata 2 --epochs 3 -o whole.safetensors"), succeeds());
  ASSERT_THAT(run_ranks("train --resume two.safetensors --epochs 3"), succeeds());
  EXPECT_TRUE(shell_.read("two.safetensors") == shell_.read("whole.safetensors"));
  EXPECT_THAT(run("train --resume two.safetensors --epochs 4"), fails(1, "mpirun -n 2"));
}

TEST_F(SpikeCommand, ARankThatFailsEndsTheOthers) {
  if (lacks_mpi()) GTEST_SKIP() << "mpirun is not on the path";
  const Outcome outcome = shell_.run(
      fmt::format("timeout 60 {} -n 1 {} : -n 1 {}", kMpirun, line("train ra25"), line("train absent.json")));
  EXPECT_THAT(outcome, fails(1, "rank 1", "absent.json"));
}

}  // namespace
}  // namespace warpfuse::cli
