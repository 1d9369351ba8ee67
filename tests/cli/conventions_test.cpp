// What docs/commands.md promises of every command. A command that has no row in kUses fails the first test.
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "cli/process.h"
#include "warpfuse/base/version.h"
#include "warpfuse/io/file.h"
#include "warpfuse/io/npy.h"

namespace warpfuse::cli {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

using ::testing::Not;
using ::testing::UnorderedElementsAre;

enum class Needs { kNothing, kDevice, kCompiler };

struct Use {
  std::string command;
  /// For a brief run. $in holds what kInputs makes.
  std::string arguments;
  Needs needs = Needs::kNothing;
  /// Of its main output, if it has one: the flag, and how the file's name ends.
  std::string flag;
  std::string ending;
  /// If it can work for long: arguments that make it do so.
  std::string endless;
};

void PrintTo(const Use& use, std::ostream* stream) { *stream << use.command; }

const std::string kSmallField = R"(--config "$in/m.json" --batch 256 )";
const std::string kBriefTiming = kSmallField + "'*/infer/*/cpu' --seconds 0 ";
const std::string kSmallGo = "-model b6c96 ";

const std::vector<Use> kUses = {
    {"field draw", "--width 16", Needs::kNothing, "--output", ".png"},
    {"field fit", kSmallField + R"("$in/a.png" --steps 2)", Needs::kDevice, "--output", ".safetensors",
     kSmallField + R"("$in/a.png" --steps 1000000000)"},
    {"field eval", R"("$in/a.safetensors" --input "$in/x.npy")", Needs::kDevice, "--output", ".npy"},
    {"field render", R"("$in/a.safetensors")", Needs::kDevice, "--output", ".exr"},
    {"field weights", R"("$in/a.safetensors" layers.0.weight)", Needs::kDevice, "--output", ".npy"},
    {"field export", R"("$in/a.safetensors")", Needs::kDevice, "--output", ".msgpack"},
    {"texture", "demo-bricks -c -b 400 --dimensions 16x16 --kPixelsPerBatch 1 --trainingSteps 2",
     Needs::kDevice, "-o", ".wft",
     "demo-bricks -c --dimensions 16x16 --kPixelsPerBatch 1 --trainingSteps 100000000"},
    {"go gtp", kSmallGo + R"(-override-config startupPrintMessageToStderr=false < "$in/gtp.txt")",
     Needs::kDevice},
    {"go analysis", kSmallGo + R"(< "$in/query.json")", Needs::kDevice},
    {"go evaluate", kSmallGo + R"("$in/query.json")", Needs::kDevice},
    {"go benchmark", kSmallGo + "--boardsize 5 -v 2 -t 1 --repeats 1", Needs::kDevice, "", "",
     kSmallGo + "--boardsize 5 -v 20 -t 1 --repeats 1000"},
    {"go info", "b6c96"},
    {"go synthesize", "b6c96", Needs::kNothing, "--output", ".bin"},
    {"spike train", R"("$in/net.json" --epochs 1)", Needs::kDevice, "--output", ".safetensors",
     R"("$in/net.json" --epochs 1000000 --stop-after 0)"},
    {"spike test", R"("$in/net.safetensors")", Needs::kDevice, "--log", ".tsv"},
    {"spike model", "ra25", Needs::kNothing, "--output", ".json"},
    {"spike benchmark", R"("$in/net.json" --ndata 1 --trials 1)", Needs::kDevice, "", "",
     R"("$in/net.json" --trials 1)"},
    {"spike replay", R"("$in/case.json")", Needs::kDevice, "--output", ".json"},
    {"profile", "--m=8 --n=8 --k=8 --profiling-iterations=1 --warmup-iterations=0", Needs::kDevice,
     "--output", ".gemm.csv", "--m=1:1000:1 --n=8 --k=8 --profiling-duration=10"},
    {"bench", kBriefTiming, Needs::kDevice, "--csv", ".csv", kSmallField + "'*/cpu' --seconds 0"},
    {"tune", kBriefTiming, Needs::kDevice, "", "", kSmallField + "'*/cpu' --seconds 0"},
    {"compare", R"("$in/run.json" "$in/run.json")"},
    {"report", R"("$in/run.json")", Needs::kNothing, "--output", ".html"},
    {"precompile", "--arch sm_90 --sm-count 132 gemm/f32/1x1x1", Needs::kCompiler},
    {"info", ""},
    {"completion", "bash"},
};

constexpr const char* kInputs = R"(
  echo '{"encoding": {"otype": "Identity"}, "network": {"n_neurons": 16, "n_hidden_layers": 1}}' > m.json
  warpfuse field draw --width 16 --output a.png
  warpfuse field fit a.png --config m.json --batch 256 --steps 1 --device cpu
  echo name > gtp.txt
  echo '{"id":"a","rules":"japanese","boardXSize":5,"boardYSize":5,"moves":[],"maxVisits":1}' > query.json
  echo '{"layers": [{"name": "Input", "type": "Input", "shape": [5, 5]}, {"name": "Output", "type": "Target", "shape": [5, 5]}],
         "paths": [{"send": "Input", "recv": "Output"}], "environment": {"Trials": 2}}' > net.json
  warpfuse spike train net.json --epochs 1 --device cpu
  echo '{"results": [{"name": "x", "value": 1}]}' > run.json)";

const Shell& inputs() {
  static const Shell folder;
  static const Outcome made = [] {
    io::write_npy(folder / "x.npy", {{1, 2}, {0.25F, 0.5F}});
    std::filesystem::copy_file("examples/replay/case.json", folder / "case.json");
    return folder.run(kInputs);
  }();
  EXPECT_THAT(made, succeeds());
  return folder;
}

/// As its help lists them.
std::set<std::string> commands_below(const std::string& command) {
  const std::string help = Shell().run(fmt::format("warpfuse {} --help", command)).out;
  EXPECT_THAT(help, HasSubstr("Example:\n  warpfuse " + command));
  const size_t start = help.find("Subcommands:\n");
  if (start == std::string::npos) return {command};
  std::set<std::string> all;
  for (const std::string& line : split(help.substr(start, help.find("\n\n", start) - start), '\n')) {
    if (line.starts_with("  "))
      all.merge(
          commands_below((command.empty() ? "" : command + " ") + line.substr(2, line.find(' ', 2) - 2)));
  }
  return all;
}

TEST(Cli, EveryCommandHasAnExampleAndARowInTheTable) {
  std::set<std::string> listed;
  for (const Use& use : kUses) listed.insert(use.command);
  EXPECT_EQ(commands_below(""), listed);
}

std::string name_of_row(const ::testing::TestParamInfo<Use>& row) {
  std::string name = row.param.command;
  std::ranges::replace(name, ' ', '_');
  return name;
}

class EveryCommand : public ::testing::TestWithParam<Use> {
 protected:
  void SetUp() override {
    if (use_.needs == Needs::kCompiler &&
        shell_.run("warpfuse info | grep -q '^compiler *NVRTC 1'").status != 0)
      GTEST_SKIP() << "there is no NVRTC";
  }

  /// On a machine with no GPU. The main output goes into `folder`.
  std::string line(const std::string& arguments, const std::string& folder = ".") const {
    std::string output = folder + "/" + output_;
    if (use_.command == "profile") output.resize(output.size() - use_.ending.size());
    return fmt::format("env CUDA_VISIBLE_DEVICES= WARPFUSE_TUNING_DIR='{}' warpfuse {} --threads 1 {} {}",
                       (elsewhere_ / "tunings").string(), use_.command,
                       use_.flag.empty() ? "" : fmt::format("{} '{}'", use_.flag, output),
                       with_inputs(arguments));
  }
  Outcome run(const std::string& flags) const { return shell_.run(line(use_.arguments + " " + flags)); }
  nlohmann::json results() const { return nlohmann::json::parse(shell_.read(kJson)); }

  static constexpr const char* kJson = "mes données.json";
  const std::string json_flag_ = fmt::format("--json '{}'", kJson);
  const Use& use_ = GetParam();
  const std::string output_ = "café crème" + use_.ending;
  Shell shell_;

 private:
  std::string with_inputs(std::string arguments) const {
    const std::filesystem::path folder = elsewhere_ / "l'entrée 1";
    if (!exists(folder)) create_directory_symlink(inputs() / "", folder);
    for (size_t at = 0; (at = arguments.find("$in")) != std::string::npos;)
      arguments.replace(at, 3, folder.string());
    return arguments;
  }

  testing::TemporaryDirectory elsewhere_;
};
INSTANTIATE_TEST_SUITE_P(, EveryCommand, ::testing::ValuesIn(kUses), name_of_row);

TEST_P(EveryCommand, KeepsResultsAndNotesApartWhateverItsFilesAreCalled) {
  const Outcome outcome = run("--seed 1337 " + json_flag_);
  ASSERT_THAT(outcome, succeeds());
  EXPECT_THAT(outcome.out, AllOf(::testing::EndsWith("\n"), Not(HasSubstr("Using "))));
  EXPECT_THAT(outcome.err, Not(ContainsRegex("warning|error|\r|\\[[#.]+\\]")));
  EXPECT_TRUE(results().is_object());
  if (use_.needs == Needs::kDevice) {
    EXPECT_THAT(outcome.err,
                ::testing::StartsWith(use_.command == "go analysis" ? "Analysis" : "Using cpu ("));
    EXPECT_EQ(outcome.err.find("Using "), outcome.err.rfind("Using "));
    const std::string device = results().value("environment", results()).at("device");
    EXPECT_THAT(outcome.err, HasSubstr(device));
  } else {
    EXPECT_EQ(outcome.err, "");
  }
  if (!use_.flag.empty()) {
    EXPECT_THAT(shell_.files(), UnorderedElementsAre(kJson, output_));
  }
}

TEST_P(EveryCommand, RefusesBeforeTheWork) {
  EXPECT_THAT(run("--thraeds 1"),
              fails(2, "did you mean --threads?", "See 'warpfuse " + use_.command + " --help'"));
  EXPECT_THAT(run("--device tpu"), fails(2, "tpu", "cuda:N"));
  EXPECT_THAT(run("--json ''"), fails(2, "--json", "a path"));
  EXPECT_THAT(run("--json absent/results.json"), fails(1, "absent", "create it"));
  if (!use_.flag.empty()) {
    EXPECT_THAT(shell_.run(line(use_.arguments, "absent")), fails(1, "absent", "create it"));
    EXPECT_THAT(run(fmt::format("--json '{}'", output_)), fails(2, output_, "a file of its own"));
  }
  if (use_.needs == Needs::kDevice) {
    EXPECT_THAT(run("--device cuda"),
                FieldsAre(1, Not(HasSubstr("Saved")), ContainsRegex("error: [^\n]*(driver|GPU)")));
  }
  EXPECT_THAT(shell_.files(), ::testing::IsEmpty());
}

TEST_P(EveryCommand, SavesItsFilesThoughStandardOutputIsFull) {
  const Outcome outcome = run(json_flag_ + " > /dev/full");
  EXPECT_THAT(outcome, FieldsAre(1, "", ContainsRegex("error: [^\n]*standard output[^\n]*[Nn]o space left")));
  if (!use_.flag.empty()) {
    EXPECT_THAT(shell_.files(), UnorderedElementsAre(kJson, output_));
  }
}

TEST_P(EveryCommand, KeepsTheOldFilesOnAFullDisk) {
#ifdef __clang__
  GTEST_SKIP() << "LLVM's OpenMP cannot start under a limit on the size of files";
#endif
  io::write_file(shell_ / kJson, "precious");
  io::write_file(shell_ / output_, "precious");
  // With no room at all the command refuses at once, and with one byte only when it comes to write. Pipes are
  // spared.
  for (const int room : {0, 1}) {
    const Outcome outcome =
        shell_.run(fmt::format("(prlimit --fsize={} {} 2>&1 >/dev/null || echo status $?) | cat", room,
                               line(use_.arguments + " " + json_flag_)));
    EXPECT_THAT(outcome.out, ContainsRegex("error: [^\n]*cannot write '[^\n]*File too large\nstatus 1\n$"));
    EXPECT_EQ(outcome.out.find("Using ") != std::string::npos, room > 0 && use_.needs == Needs::kDevice);
  }
  EXPECT_EQ(shell_.read(kJson) + shell_.read(output_), "preciousprecious");
  EXPECT_EQ(shell_.run("find . -type f | wc -l").out, "2\n");
}

std::vector<Use> long_uses() {
  std::vector<Use> uses = kUses;
  std::erase_if(uses, [](const Use& use) { return use.endless.empty(); });
  return uses;
}

class EveryLongCommand : public EveryCommand {};
INSTANTIATE_TEST_SUITE_P(, EveryLongCommand, ::testing::ValuesIn(long_uses()), name_of_row);

TEST_P(EveryLongCommand, ShowsTheTimeLeftAndSavesAtCtrlC) {
  const Outcome outcome = shell_.interrupt(line(use_.endless + " " + json_flag_), " left", SIGINT);
  EXPECT_THAT(outcome, FieldsAre(128 + SIGINT, Not(HasSubstr("\r")),
                                 ContainsRegex("[0-9] [a-z]+/s  [0-9]+:[0-9]+ left")));
  EXPECT_EQ(results()["interrupted"], true);
  if (!use_.flag.empty()) {
    EXPECT_THAT(shell_.files(), UnorderedElementsAre(kJson, output_));
  }
}

TEST(Cli, AWriterThatIsKilledLeavesNothingButTheOldFile) {
  const Shell shell;
  io::write_file(shell / "model", "precious");
  const pid_t writer = fork();
  if (writer == 0) {
    // The kernel sends this signal once part of the file is written.
    static_cast<void>(std::signal(SIGXFSZ, [](int) { static_cast<void>(std::raise(SIGKILL)); }));
    const rlimit limit{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
    io::write_file(shell / "model", std::string(1 << 16, 'x'));
    std::_Exit(0);
  }
  int status = 0;
  waitpid(writer, &status, 0);
  EXPECT_TRUE(::testing::KilledBySignal(SIGKILL)(status));
  EXPECT_EQ(shell.read("model"), "precious");
  EXPECT_THAT(shell.files(), UnorderedElementsAre("model"));
}

TEST(Cli, ALogThatCannotBeWrittenDoesNotCostTheTraining) {
  const Shell shell;
  const Outcome outcome = shell.run(
      fmt::format("warpfuse spike train '{}' --device cpu --epochs 3 --stop-after 0 --log /dev/full",
                  (inputs() / "net.json").string()));
  EXPECT_THAT(outcome, FieldsAre(1, ContainsRegex("1 +3 "),
                                 ContainsRegex("warning: [^\n]*No space.*error: [^\n]*No space")));
  EXPECT_THAT(shell.files(), UnorderedElementsAre("net.safetensors"));
}

TEST(Cli, CtrlCSavesThoughItAlsoEndedTheReaderOfTheResults) {
  const Shell shell;
  shell.run("mkfifo pipe");
  shell.interrupt(
      "sh -c 'head -1 pipe & exec warpfuse texture demo-bricks --device cpu -c --dimensions 16x16 "
      "--kPixelsPerBatch 1 "
      "--trainingSteps 100000000 --stepsPerIteration 100000000 -o a.wft > pipe'",
      " left", SIGINT);
  EXPECT_THAT(shell.run("warpfuse texture a.wft"), succeeds());
}

TEST(Cli, PrintsItsVersion) {
  EXPECT_EQ(Shell().run("warpfuse --version").out, "warpfuse " + std::string(version()) + "\n");
}

TEST(Cli, BadUsageNamesTheProblem) {
  const Shell shell;
  EXPECT_THAT(shell.run("warpfuse"), fails(2, "Usage"));
  EXPECT_THAT(shell.run("warpfuse field"), fails(2, "render"));
  EXPECT_THAT(shell.run("warpfuse paint"), fails(2, "paint"));
  EXPECT_THAT(shell.run("warpfuse feild fit"), fails(2, "'feild'", "did you mean field?"));
  EXPECT_THAT(shell.run("warpfuse --device cpu info"), fails(2, "a command before --device"));
  EXPECT_THAT(shell.run("warpfuse go gtp -modle b6c96"), fails(2, "-modle", "did you mean --model?"));
  EXPECT_THAT(shell.run("warpfuse go info b6c96 b20c256"), fails(2, "'b20c256' is one argument too many"));
  EXPECT_THAT(shell.run("warpfuse compare a b --threshold 1%"), fails(2, "--threshold", "a number", "1%"));
  EXPECT_THAT(shell.run("warpfuse info --seed"), fails(2, "--seed exactly one value"));
  EXPECT_THAT(shell.run("warpfuse info --seed 1 --seed 2"), fails(2, "--seed exactly one value"));
  EXPECT_THAT(shell.run("warpfuse field fit"), fails(2, "IMAGE", "warpfuse field fit --help"));
  EXPECT_THAT(shell.run("warpfuse info --arch sm_1"), fails(2, "sm_1"));
  EXPECT_THAT(shell.run("warpfuse field render m -o x.gif"), fails(2, "x.gif", ".png or .exr"));
  for (const std::string number : {"0", "-1", "1e3", "99999999999999999999"}) {
    EXPECT_THAT(shell.run("warpfuse field fit x.png --steps " + number), fails(2, "--steps", number));
  }
}

TEST(Cli, InfoServesPeopleAndScripts) {
  const Shell shell;
  const Outcome info = shell.run("warpfuse info --device cpu --threads 1 --json facts.json");
  EXPECT_THAT(info, succeeds());
  EXPECT_THAT(info.out, HasSubstr("simd"));
  EXPECT_THAT(shell.read("facts.json"), HasSubstr(R"("device": "cpu)"));
  EXPECT_THAT(shell.run("CUDA_VISIBLE_DEVICES= warpfuse info --device cuda"), fails(1, "error"));
}

TEST(Cli, JsonNeverTakesThePlaceOfAnotherFile) {
  const Shell shell;
  EXPECT_THAT(shell.run("warpfuse field fit a.png --json ./a.png"), fails(2, "--json", "IMAGE"));
  EXPECT_THAT(shell.run("warpfuse field fit a.png --json a.safetensors"), fails(2, "two outputs"));
  EXPECT_THAT(shell.run("warpfuse field export m -o a.cuh --json a.bin"), fails(2, "two outputs"));
  EXPECT_THAT(shell.run("warpfuse bench --config c.json --json c.json"), fails(2, "--json", "--config"));
  EXPECT_THAT(shell.run("warpfuse go gtp -model b6c96 -config c --json c"), fails(2, "--json", "--config"));
  EXPECT_THAT(shell.run("warpfuse precompile --spike m.json --json m.json"), fails(2, "--json", "--spike"));
}

}  // namespace
}  // namespace warpfuse::cli
