#include "fuzz/demands.h"
#include "fuzz/target.h"
#include "go/gtp/sgf.h"

namespace warpfuse::fuzz {
namespace {

void read_go_sgf(std::string_view bytes) {
  const go::gtp::GameRecord current(go::Position(go::Board(9, 9), go::Rules{}, go::Color::kBlack, {}),
                                    go::Cleanup::kPostponed);
  const auto parse = [&](std::string_view text) { return go::gtp::parse_sgf(text, current, INT64_MAX, {}); };
  const go::gtp::GameRecord game = parse(bytes);
  const std::string written = go::gtp::to_sgf(game, {.names = {std::string(bytes.substr(0, 20))}});
  const go::gtp::GameRecord again = without_refusal([&] { return parse(written); });
  demand(again.position().key() == game.position().key(), "another position comes of " + written);
}

std::vector<std::string> go_sgf_seeds() {
  return {
      "(;GM[1]SZ[4]KM[6.5]RU[Japanese];B[ba];W[ca];B[ab];W[db];B[bc];W[cc];B[cb];W[bb];B[];W[tt];B[cb];W[];B["
      "])",
      "\xef\xbb\xbf( ;SZ[5:3]AP[foxwq]KM[375]RU[aga-button]AddBlack[aa:bb][ec]PL[W]C[a \\] (b)]\r\n"
      "(;W[cb];AE[aa]AW[da];B[ca])(;W[cc]))",
      "(;RU[koSITUATIONALscoreTERRITORYtaxALLsui1whbN-1fpok1];B[pd];W[dp];B[sa];W[as])"};
}

const Target kGoSgf("go_sgf", read_go_sgf, go_sgf_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
