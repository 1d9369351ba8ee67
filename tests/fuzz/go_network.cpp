// KataGo's model files, in binary and in text. They are not gzipped, so that a change reaches the parser.
#include "fuzz/demands.h"
#include "fuzz/go_samples.h"
#include "fuzz/target.h"
#include "go/net/lowering.h"

namespace warpfuse::fuzz {
namespace {

void read_go_network(std::string_view bytes) {
  const go::Model model = go::load_model(as_file(bytes));
  without_refusal([&] { go::check(model); });
  go::summarize(model);
  go::lower(model);
}

std::vector<std::string> go_network_seeds() {
  std::vector<go::ModelShape> shapes(4, least_go_shape());
  shapes[0].version = go::kMinModelVersion;
  shapes[0].pooling_blocks = {1};
  shapes[1].version = 15;
  shapes[1].activation = go::Activation::kMish;
  shapes[1].inner_channels = shapes[1].inner_units = 1;
  shapes[2].attention = {2, 1, 2, 1, go::Rotary::kLearned};
  shapes[2].tip = go::Tip::kBoardRms;
  shapes[3].attention = {1, 1, 2, 2, go::Rotary::kFixed};

  std::vector<std::string> seeds;
  for (const go::ModelShape& shape : shapes) {
    for (const bool is_text : {false, true}) {
      go::save_model(scratch_path(), go::synthetic_model(shape), {.is_text = is_text, .is_gzipped = false});
      seeds.push_back(contents_of(scratch_path()));
    }
  }
  return seeds;
}

const Target kGoNetwork("go_network", read_go_network, go_network_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
