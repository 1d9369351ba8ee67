#include "peer_case.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/files.h"
#include "warpfuse/io/file.h"
#include "warpfuse/io/npy.h"

namespace warpfuse::field {
namespace {

nlohmann::json facts_of(const std::string& name) {
  return nlohmann::json::parse(io::read_file(recorded("cases") / name / "case.json", 1 << 20));
}

}  // namespace

std::filesystem::path recorded(const std::string& name) {
  return testing::reference_directory().value() / "field" / name;
}

std::vector<std::string> peer_cases(const std::string& kind) {
  std::vector<std::string> names;
  if (!testing::reference_directory()) return names;
  for (const auto& folder : std::filesystem::directory_iterator(recorded("cases"))) {
    const std::string name = folder.path().filename().string();
    if (kind.empty() || facts_of(name)["kind"] == kind) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

PeerCase::PeerCase(const std::string& name) : name(name) {
  const nlohmann::json facts = facts_of(name);
  config = parse_config(facts["config"].dump(), name,
                        [](const std::string& warning) { ADD_FAILURE() << warning; });
  n_inputs = facts["n_input_dims"];
  n_outputs = facts["n_output_dims"];
  n_params = facts.value("n_params", 0);
  is_fp16 = facts["precision"] == "fp16";
}

bool PeerCase::has(const std::string& array) const {
  return std::filesystem::exists(recorded("cases") / name / (array + ".npy"));
}

std::vector<float> PeerCase::stored(const std::string& array) const {
  return has(array) ? io::read_npy(recorded("cases") / name / (array + ".npy")).values : std::vector<float>{};
}

std::vector<float> PeerCase::params() const {
  if (has("params")) return stored("params");
  std::vector<float> values(n_params);
  for (uint32_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(i * 2654435761U >> 21) / 1024 - 1;
  return values;
}

double PeerCase::limit() const {
  if (is_fp16) return 5e-3;
  if (name.starts_with("loss_")) return 1e-5;
  const bool is_limited_by_positions = name.ends_with("full_size") || name == "enc_frequency_default";
  return is_limited_by_positions ? 2e-3 : 2e-4;
}

}  // namespace warpfuse::field
