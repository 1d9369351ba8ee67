#include "base/text.h"
#include "cli/process.h"
#include "warpfuse/io/file.h"

namespace warpfuse::cli {
namespace {

/// What an interactive bash makes of each of `lines` at a Tab.
std::vector<std::string> after_tab(const Shell& shell, const std::vector<std::string>& lines) {
  std::string keys = "source <(warpfuse completion bash); unset HISTFILE\n";
  // Ctrl-A goes to the start, so that the line is written down and not run.
  for (const std::string& line : lines)
    keys += line +
            "\t|\x01"
            "cat >> lines <<'END'\x16\n\nEND\n";
  io::write_file(shell / "keys", keys);
  shell.run("INPUTRC=/dev/null TERM=dumb bash --norc -i < keys");
  std::vector<std::string> completed = split(shell.read("lines"), '\n');
  completed.pop_back();
  return completed;
}

TEST(Completion, BashCompletesCommandsFlagsValuesAndFiles) {
  const Shell shell;
  shell.run("mkdir 'my data'; touch 'my photo.png' ra25.json");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"warpfuse fi", "warpfuse field "},
      {"warpfuse field re", "warpfuse field render "},
      {"warpfuse field fit --co", "warpfuse field fit --co"},
      {"warpfuse field fit --coo", "warpfuse field fit --cooldown "},
      {"warpfuse field fit --method l", "warpfuse field fit --method layered "},
      {"warpfuse field fit --device=cuda:0 --method=l",
       "warpfuse field fit --device=cuda:0 --method=layered "},
      {"warpfuse field fit --normalize my\\ p", "warpfuse field fit --normalize my\\ photo.png "},
      {"warpfuse field fit --steps my", "warpfuse field fit --steps my"},
      {"warpfuse info --arch sm_7", "warpfuse info --arch sm_75 "},
      {"warpfuse texture a.wft -i my", "warpfuse texture a.wft -i my\\ data/"},
      {"warpfuse-go gtp -mo", "warpfuse-go gtp -model "},
      {"warpfuse-go gtp -model b6", "warpfuse-go gtp -model b6c96 "},
      {"warpfuse spike train dee", "warpfuse spike train deepfsa "},
      {"warpfuse spike train ra", "warpfuse spike train ra25"},
      {"warpfuse spike train ra25.", "warpfuse spike train ra25.json "},
      {"warpfuse bench gemm/f16/geomean field/on", "warpfuse bench gemm/f16/geomean field/oneblob"},
      {"warpfuse completion z", "warpfuse completion zsh "}};
  std::vector<std::string> typed;
  std::vector<std::string> expected;
  for (const auto& [before, after] : cases) {
    typed.push_back(before);
    expected.push_back(after + "|");
  }
  EXPECT_EQ(after_tab(shell, typed), expected);
}

}  // namespace
}  // namespace warpfuse::cli
