#include "fuzz/target.h"
#include "measure/tuning_store.h"

namespace warpfuse::fuzz {
namespace {

struct StoredTuning {
  Device cpu{{.device = "cpu", .threads = 1}};
  measure::SearchSpace space{"product", 64, {{"tiles", {1, 2}}, {"warps", {4, 8}}}};
  measure::TuningStore store{scratch_path("tunings"),
                             [](const std::string& warning) { throw FileError(warning); }};
  std::filesystem::path path = store.prepare(cpu, space);
};

void read_stored_tuning(std::string_view text) {
  static const StoredTuning stored;
  as_file(text, stored.path);
  measure::nearest(stored.store.find(stored.cpu, stored.space), stored.space.size);
}

std::vector<std::string> tuning_seeds() {
  const StoredTuning stored;
  stored.store.store(stored.cpu, stored.space, {{"tiles", 2}, {"warps", 4}});
  return {contents_of(stored.path)};
}

const Target kTuning("tuning", read_stored_tuning, tuning_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
