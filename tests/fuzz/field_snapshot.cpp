// A snapshot holds no config, so a byte before it chooses one.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fuzz/fields.h"
#include "fuzz/target.h"
#include "io/bytes.h"
#include "warpfuse/field/snapshot.h"

namespace warpfuse::fuzz {
namespace {

field::Model snapshot_model(size_t choice) {
  static const std::vector<field::Config> configs = tiny_field_configs();
  return {field_stream().device(), configs[choice % configs.size()], kFieldInputs, kFieldOutputs};
}

void read_field_snapshot(std::string_view bytes) {
  field::Model model = snapshot_model(io::load<uint8_t>(bytes, 0));
  field::Trainer trainer(model);
  load_snapshot(field_stream(), as_file(bytes.substr(1)), model, &trainer,
                [](const std::string& /*warning*/) {});
  take_field_step(trainer);
}

std::vector<std::string> field_snapshot_seeds() {
  std::vector<std::string> seeds;
  for (size_t choice = 0; choice < tiny_field_configs().size(); ++choice) {
    field::Model model = snapshot_model(choice);
    field::Trainer trainer(model);
    take_field_step(trainer);
    save_snapshot(field_stream(), scratch_path(), model, &trainer);
    seeds.push_back(static_cast<char>(choice) + contents_of(scratch_path()));
  }
  seeds.push_back(
      fmt::format(R"({}{{"params_binary": {{"bytes": [{}], "subtype": null}}, "optimizer": {{"a": [1.5]}}}})",
                  '\3', fmt::join(std::vector<int>(2 * snapshot_model(3).n_params(), 1), ",")));
  return seeds;
}

const Target kFieldSnapshot("field_snapshot", read_field_snapshot, field_snapshot_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
