#include "spike/train/checkpoint.h"

#include <fmt/core.h>

#include <cmath>

#include "base/digest.h"
#include "base/json_text.h"
#include "base/text.h"
#include "io/bytes.h"

namespace warpfuse::spike::checkpoint {
namespace {

constexpr const char* kFormat = "warpfuse.spike";
constexpr int kVersion = 1;
constexpr std::string_view kNetworkPrefix = "network.";
/// A row of "epochs" has the run, the number and whether it was mastered, and then the scores.
constexpr int64_t kEpochFields = 3;

template <class Map>
const auto& entry(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  if (found == map.end()) throw FileError(fmt::format("it is damaged: it has no '{}'", key));
  return found->second;
}

std::string checksum(const io::Safetensors& file) {
  std::string all;
  for (const auto& [key, value] : file.metadata) {
    if (key != "checksum") all += fmt::format("{}={}\n", key, value);
  }
  for (const auto& [name, tensor] : file.tensors)
    all += fmt::format("{}={} {}\n", name, tensor.dtype, digest(tensor.bytes));
  return digest(all);
}

/// Users' names need not be UTF-8, as metadata must be. Each ends in a zero byte.
io::StoredTensor tensor_of(const std::vector<std::string>& names) {
  std::string bytes;
  for (const std::string& name : names) bytes.append(name, 0, name.find('\0')).push_back('\0');
  return {"U8", {std::ssize(bytes)}, bytes};
}

std::vector<std::string> names_in(const io::StoredTensor& tensor) {
  std::vector<std::string> names = split(tensor.bytes, '\0');
  if (!names.empty()) names.pop_back();
  return names;
}

std::string patterns_key(int layer) { return fmt::format("patterns.{}", layer); }

PatternTable get_patterns(const io::Safetensors& file, const Model& model) {
  PatternTable table{.names = names_in(entry(file.tensors, "patterns.names"))};
  for (int layer = 0; layer < std::ssize(model.layers); ++layer) {
    const auto found = file.tensors.find(patterns_key(layer));
    if (found == file.tensors.end()) continue;
    table.columns.push_back({layer, found->second.floats()});
    if (table.columns.back().values.size() != table.names.size() * model.layers[layer].units())
      throw FileError(fmt::format("it is damaged: '{}' does not fit its layer", found->first));
  }
  return table;
}

std::string rank_key(int rank, const std::string& key) { return fmt::format("rank{}.{}", rank, key); }

/// Calls `keep` on rank 0 with the bytes of each rank that has others than its own.
void gather_differences(const Team& team, const std::string& own,
                        const std::function<void(int rank, std::string bytes)>& keep) {
  if (team.ranks.count == 1) return;
  const std::string own_digest = digest(own);
  std::string first_digest = own_digest;
  team.broadcast(first_digest, 0);
  for (int rank = 1; rank < team.ranks.count; ++rank) {
    const bool is_sender = rank == team.ranks.index;
    std::string their_digest = own_digest;
    team.broadcast(their_digest, rank);
    if (their_digest == first_digest) continue;
    std::string bytes = is_sender ? own : "";
    team.broadcast(bytes, rank);
    if (team.ranks.index == 0) keep(rank, std::move(bytes));
  }
}

template <class Map>
const auto& entry_of_rank(const Map& map, const std::string& key, int rank) {
  return entry(map, map.contains(rank_key(rank, key)) ? rank_key(rank, key) : key);
}

template <class Map>
Map network_entries(const Map& all, int rank) {
  Map entries;
  for (const auto& [key, value] : all) {
    if (key.starts_with(kNetworkPrefix))
      entries[key.substr(kNetworkPrefix.size())] = entry_of_rank(all, key, rank);
  }
  return entries;
}

}  // namespace

void seal(io::Safetensors& file) {
  file.metadata["format"] = kFormat;
  file.metadata["version"] = std::to_string(kVersion);
  file.metadata["checksum"] = checksum(file);
}

void check_seal(const io::Safetensors& file) {
  if (!file.metadata.contains("format") || file.metadata.at("format") != kFormat)
    throw FileError("it is not a checkpoint of a spiking network");
  if (const int64_t version = number(file, "version", 1); version > kVersion) {
    throw FileError(fmt::format(
        "it has version {} of the format, and this warpfuse reads up to {}; update it", version, kVersion));
  }
  if (entry(file.metadata, "checksum") != checksum(file))
    throw FileError("it is damaged: its checksum does not match");
}

int64_t number(const io::Safetensors& file, const std::string& key, int64_t least, int64_t most) {
  const std::string& text = entry(file.metadata, key);
  const std::optional<int64_t> value = whole_number(text);
  if (!value || *value < least || *value > most)
    throw FileError(fmt::format("it is damaged: '{}' is '{}'", key, abridged(text)));
  return *value;
}

void put_setup(io::Safetensors& file, const Setup& setup) {
  file.metadata["model"] = model_json(setup.model);
  file.metadata["ndata"] = std::to_string(setup.ndata);
  file.metadata["seed"] = std::to_string(static_cast<int64_t>(setup.seed));
  file.metadata["keeps_traces"] = setup.keeps_traces ? "1" : "0";
  if (!setup.patterns) return;
  file.tensors["patterns.names"] = tensor_of(setup.patterns->names);
  for (const auto& [layer, values] : setup.patterns->columns)
    file.tensors[patterns_key(layer)] = io::StoredTensor::from_floats(values);
}

Setup get_setup(const io::Safetensors& file) {
  Setup setup{.model = parse_model(entry(file.metadata, "model"), "the checkpoint's model"),
              .ndata = static_cast<int>(number(file, "ndata", 1, kMaxData)),
              .seed = static_cast<uint64_t>(number(file, "seed", INT64_MIN)),
              .keeps_traces = number(file, "keeps_traces", 0, 1) == 1};
  if (file.tensors.contains("patterns.names")) setup.patterns = get_patterns(file, setup.model);
  return setup;
}

void put_epochs(io::Safetensors& file, const std::vector<Epoch>& epochs) {
  std::vector<std::string> names;
  std::vector<double> rows;
  for (const Epoch& epoch : epochs) {
    rows.insert(rows.end(), {static_cast<double>(epoch.run), static_cast<double>(epoch.number),
                             epoch.is_mastered ? 1.0 : 0.0});
    for (const Score& score : epoch.scores) {
      if (&epoch == &epochs.front()) names.push_back(score.name);
      rows.push_back(score.value);
    }
  }
  file.tensors["epochs.scores"] = tensor_of(names);
  file.tensors["epochs"] = {"F64",
                            {std::ssize(epochs), kEpochFields + std::ssize(names)},
                            std::string(io::bytes_of(std::span<const double>(rows)))};
}

std::vector<Epoch> get_epochs(const io::Safetensors& file) {
  const std::vector<std::string> names = names_in(entry(file.tensors, "epochs.scores"));
  const std::vector<double> rows = io::load_all<double>(entry(file.tensors, "epochs").bytes);
  const size_t width = kEpochFields + names.size();
  if (rows.size() % width != 0) throw FileError("it is damaged: 'epochs' does not fit its scores");
  std::vector<Epoch> epochs;
  for (size_t start = 0; start < rows.size(); start += width) {
    const double* const row = &rows[start];
    Epoch& epoch = epochs.emplace_back(Epoch{std::llround(row[0]), std::llround(row[1]), {}, row[2] != 0});
    for (size_t i = 0; i < names.size(); ++i) epoch.scores.push_back({names[i], row[kEpochFields + i]});
  }
  return epochs;
}

void put_ranks(io::Safetensors& file, RankState own, const Team& team) {
  const auto put_text = [&](const std::string& key, const std::string& text) {
    gather_differences(team, text, [&](int rank, std::string theirs) {
      file.metadata[rank_key(rank, key)] = std::move(theirs);
    });
    file.metadata[key] = text;
  };
  file.metadata["ranks"] = std::to_string(team.ranks.count);
  put_text("task", own.task);
  for (const auto& [key, text] : own.network.metadata) put_text(std::string(kNetworkPrefix) + key, text);
  for (auto& named : own.network.tensors) {
    const std::string key = std::string(kNetworkPrefix) + named.first;
    io::StoredTensor& tensor = named.second;
    gather_differences(team, tensor.bytes, [&](int rank, std::string theirs) {
      file.tensors[rank_key(rank, key)] = {tensor.dtype, tensor.shape, std::move(theirs)};
    });
    file.tensors[key] = std::move(tensor);
  }
}

RankState get_rank(const io::Safetensors& file, int rank) {
  return {{network_entries(file.metadata, rank), network_entries(file.tensors, rank)},
          entry_of_rank(file.metadata, "task", rank)};
}

}  // namespace warpfuse::spike::checkpoint
