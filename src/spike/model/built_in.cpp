#include "spike/model/built_in.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/text.h"
#include "spike/model/check.h"
#include "spike/model/names.h"
#include "warpfuse/io/file.h"

namespace warpfuse::spike {
namespace {

/// Of a file only, since a model may grow when a checkpoint writes it out.
constexpr int64_t kMaxModelBytes = 32 << 20;
constexpr std::string_view kSizedModel = "bench";

/// The number in a name such as "bench1024".
std::optional<int64_t> units_in(std::string_view name) {
  if (!equal_in_any_case(name.substr(0, kSizedModel.size()), kSizedModel)) return std::nullopt;
  return whole_number(name.substr(kSizedModel.size()));
}

const BuiltInFile* find_built_in(std::string_view name) {
  if (units_in(name)) name = kSizedModel;
  const std::span<const BuiltInFile> files = built_in_files();
  const auto found = std::ranges::find_if(
      files, [&](const BuiltInFile& file) { return equal_in_any_case(file.name, name); });
  return found == files.end() ? nullptr : &*found;
}

std::string built_in_choices(std::string_view name) {
  std::vector<std::string_view> names;
  for (const BuiltInFile& file : built_in_files()) names.push_back(file.name);
  return fmt::format("the nearest is {} (of {})", nearest_of(name, names), fmt::join(names, ", "));
}

/// Each layer becomes the largest square of at most `units`, as in emer/axon.
void resize_layers(Model& model, int64_t units) {
  if (units < 1 || units > kMaxNeurons)
    throw ConfigError(fmt::format("a layer has from 1 to {} units, not {}", kMaxNeurons, units));
  const auto side = static_cast<int>(std::sqrt(static_cast<double>(units)));
  for (Layer& layer : model.layers) layer.shape = {side, side};
  model.name += std::to_string(units);
  derive(model);
  check(model);
}

}  // namespace

Model built_in_model(std::string_view name) {
  const BuiltInFile* file = find_built_in(name);
  if (file == nullptr)
    throw ConfigError(fmt::format("{} is not a built-in model; {}", in_quotes(name), built_in_choices(name)));
  Model model = parse_model(file->json, std::string(file->name));
  if (const auto units = units_in(name)) within(std::string(name), [&] { resize_layers(model, *units); });
  return model;
}

Model load_model(const std::string& name_or_path, const WarningHandler& warn) {
  if (find_built_in(name_or_path) != nullptr) return built_in_model(name_or_path);
  std::error_code ignored;
  if (name_or_path.find_first_of("./\\") == std::string::npos &&
      !std::filesystem::exists(name_or_path, ignored)) {
    throw ConfigError(fmt::format("{} is neither a file nor a built-in model; {}", in_quotes(name_or_path),
                                  built_in_choices(name_or_path)));
  }
  return parse_model(io::read_file(name_or_path, kMaxModelBytes), name_or_path, warn);
}

}  // namespace warpfuse::spike
