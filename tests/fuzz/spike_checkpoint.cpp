// Checkpoints, sealed again after any change, so that their checksum hides nothing that lies behind it.
#include "fuzz/spike_samples.h"
#include "fuzz/target.h"
#include "spike/train/checkpoint.h"

namespace warpfuse::fuzz {
namespace {

const Device& spike_checkpoint_device() {
  static const Device device({.device = "cpu", .threads = 1});
  return device;
}

void read_spike_checkpoint(std::string_view bytes) {
  io::Safetensors file = io::read_safetensors(as_file(bytes));
  spike::checkpoint::seal(file);
  spike::Trainer trainer(spike_checkpoint_device(), file);
  trainer.is_run_over();
  trainer.trials_done();
  trainer.run_trial();
}

std::vector<std::string> spike_checkpoint_seeds() {
  const spike::PatternTable table = {{"a", "b"}, {{0, {1, 0, 0, 1}}, {1, {1, 0, 0, 1, 0, 1, 1, 0}}}};
  spike::Trainer trainer(spike_checkpoint_device(), {.model = least_spike_model(), .patterns = table});
  for (int trial = 0; trial < 3; ++trial) trainer.run_trial();
  return {io::encode_safetensors(trainer.checkpoint())};
}

const Target kSpikeCheckpoint("spike_checkpoint", read_spike_checkpoint, spike_checkpoint_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
