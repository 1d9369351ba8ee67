#include "warpfuse/io/safetensors.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "io/bytes.h"

namespace warpfuse::io {
namespace {

using nlohmann::json;

constexpr const char* kMetadataKey = "__metadata__";
constexpr size_t kAlignment = 8;

int64_t element_bytes(std::string_view dtype) {
  constexpr std::pair<std::string_view, int> kTypes[] = {
      {"BOOL", 1}, {"U8", 1},  {"I8", 1},  {"F8_E4M3", 1}, {"F8_E5M2", 1}, {"U16", 2}, {"I16", 2}, {"F16", 2},
      {"BF16", 2}, {"U32", 4}, {"I32", 4}, {"F32", 4},     {"U64", 8},     {"I64", 8}, {"F64", 8}};
  for (const auto& [name, size] : kTypes) {
    if (name == dtype) return size;
  }
  throw FileError(
      fmt::format("the dtype '{}' is unknown; the file is damaged or needs converting to F32", dtype));
}

void check_size(const std::string& name, const StoredTensor& tensor, uint64_t size_bytes) {
  const auto needed = static_cast<uint64_t>(array_bytes(tensor.shape, element_bytes(tensor.dtype)));
  if (size_bytes == needed) return;
  throw ShapeError(fmt::format("tensor '{}' is damaged: {} of shape [{}] takes {} bytes, not {}", name,
                               tensor.dtype, fmt::join(tensor.shape, ", "), needed, size_bytes));
}

/// The library would convert any other number, and one that is too large to no defined value.
template <class Integer>
std::vector<Integer> integers_in(const json& list) {
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), std::mem_fn(&json::is_number_integer)))
    throw_damaged("safetensors", fmt::format("{} is not a list of whole numbers", shown(list)));
  return list.get<std::vector<Integer>>();
}

Safetensors decode_safetensors(std::string_view bytes) try {
  const auto header_bytes = load<uint64_t>(bytes, 0);
  if (header_bytes > kMaxSafetensorsHeaderBytes || load<char>(bytes, sizeof header_bytes) != '{') {
    throw FileError("it is not a safetensors file, or its start is damaged");
  }
  const json header = parse_json(slice(bytes, sizeof header_bytes, header_bytes), "its header");
  const std::string_view data = bytes.substr(sizeof header_bytes + header_bytes);

  Safetensors contents;
  std::multimap<std::pair<uint64_t, uint64_t>, StoredTensor*> by_offsets;
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadataKey) {
      entry.get_to(contents.metadata);
      continue;
    }
    StoredTensor& tensor = contents.tensors[name];
    entry.at("dtype").get_to(tensor.dtype);
    tensor.shape = integers_in<int64_t>(entry.at("shape"));
    const auto offsets = integers_in<uint64_t>(entry.at("data_offsets"));
    if (offsets.size() != 2) throw_damaged("safetensors", "a tensor does not have two offsets");
    check_size(name, tensor, offsets[1] - offsets[0]);
    by_offsets.emplace(std::pair(offsets[0], offsets[1]), &tensor);
  }

  uint64_t used = 0;
  for (const auto& [offsets, tensor] : by_offsets) {
    if (offsets.first != used) throw_damaged("safetensors", "tensors overlap or leave a gap");
    tensor->bytes = slice(data, used, offsets.second - used);
    used = offsets.second;
  }
  if (used != data.size()) throw_damaged("safetensors", "bytes follow the last tensor");
  return contents;
} catch (const ConfigError& error) {
  throw_damaged("safetensors", error.what());
} catch (const json::exception&) {
  throw_damaged("safetensors", "its header is not a JSON table of tensors");
}

}  // namespace

StoredTensor StoredTensor::from_floats(std::span<const float> values) {
  return {"F32", {std::ssize(values)}, std::string(bytes_of(values))};
}

std::vector<float> StoredTensor::floats() const {
  if (dtype != "F32") throw FileError(fmt::format("expected a tensor of F32, not of {}", dtype));
  return load_all<float>(bytes);
}

Safetensors read_safetensors(const std::filesystem::path& path) {
  return decode_file(path, kMaxSafetensorsBytes, decode_safetensors);
}

std::string encode_safetensors(const Safetensors& contents) {
  // With the widest types first, every tensor is aligned for readers that map the file.
  std::multimap<int64_t, std::string, std::greater<>> by_width;
  for (const auto& [name, tensor] : contents.tensors) by_width.emplace(element_bytes(tensor.dtype), name);

  json header = {{kMetadataKey, contents.metadata}};
  size_t used = 0;
  for (const auto& [width, name] : by_width) {
    const StoredTensor& tensor = contents.tensors.at(name);
    check_size(name, tensor, tensor.bytes.size());
    header[name] = {{"dtype", tensor.dtype},
                    {"shape", tensor.shape},
                    {"data_offsets", {used, used + tensor.bytes.size()}}};
    used += tensor.bytes.size();
  }
  std::string text = header.dump();
  text.append((kAlignment - text.size() % kAlignment) % kAlignment, ' ');

  const uint64_t header_bytes = text.size();
  std::string bytes = std::string(bytes_of(std::span(&header_bytes, 1))) + text;
  bytes.reserve(bytes.size() + used);
  for (const auto& [width, name] : by_width) bytes += contents.tensors.at(name).bytes;
  return bytes;
}

}  // namespace warpfuse::io
