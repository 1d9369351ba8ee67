// The checksum is renewed, since it would turn away nearly every change. For the same reason a header's
// length of 0 stands for "up to the first zero byte".
#include "field/fit/model_checksum.h"
#include "fuzz/fields.h"
#include "fuzz/target.h"
#include "io/bytes.h"
#include "warpfuse/field/model_file.h"

namespace warpfuse::fuzz {
namespace {

constexpr size_t kLengthBytes = sizeof(uint64_t);

std::string with_open_header(std::string file) {
  file.insert(kLengthBytes + io::load<uint64_t>(file, 0), 1, '\0');
  return file.replace(0, kLengthBytes, kLengthBytes, '\0');
}

std::string with_closed_header(std::string file) {
  const size_t end = file.find('\0', kLengthBytes);
  if (end == std::string::npos || io::load<uint64_t>(file, 0) != 0) return file;
  const uint64_t length = end - kLengthBytes;
  return file.erase(end, 1).replace(0, kLengthBytes, io::bytes_of(std::span(&length, 1)));
}

void read_field_model(std::string_view bytes) {
  io::Safetensors file = io::read_safetensors(as_file(with_closed_header(std::string(bytes))));
  file.metadata["checksum"] = field::model_checksum(file);
  field::SavedModel saved = field::load_model(field_stream(), as_file(io::encode_safetensors(file)));
  if (saved.picture && saved.picture->pixels() < 100)
    render_picture(field_stream(), saved.model, *saved.picture);
  if (!is_cheap_to_train(saved.model.config().optimizer)) return;
  field::Trainer trainer(saved.model);
  if (saved.trainer) trainer.set_state(field_stream(), *saved.trainer);
  take_field_step(trainer);
}

std::vector<std::string> field_model_seeds() {
  std::vector<std::string> seeds = {with_open_header(contents_of("tests/picture/version1.safetensors"))};
  for (const field::Config& config : tiny_field_configs()) {
    field::SavedModel saved{.model = {field_stream().device(), config, kFieldInputs, kFieldOutputs},
                            .schedule = field::FitSchedule{8, 1, 2, 3},
                            .scaling = {.output = std::vector<field::ColumnScale>(kFieldOutputs, {1, 2})}};
    field::Trainer trainer(saved.model);
    take_field_step(trainer);
    saved.trainer = trainer.state(field_stream());
    save_model(field_stream(), scratch_path(), saved);
    seeds.push_back(with_open_header(contents_of(scratch_path())));
  }
  return seeds;
}

const Target kFieldModel("field_model", read_field_model, field_model_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
