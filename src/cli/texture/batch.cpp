#include "cli/texture/batch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/texture/job.h"
#include "texture/files/names.h"

namespace warpfuse::cli {
namespace {

namespace fs = std::filesystem;

/// Whether `output` is whole, and no older than what it is made from.
bool is_done(const fs::path& output, const std::vector<fs::path>& inputs) try {
  const auto is_newer = [&](const fs::path& input) {
    return !is_directory(input) && last_write_time(input) > last_write_time(output);
  };
  return !texture::TextureSet::load(output).bytes().empty() && std::ranges::none_of(inputs, is_newer);
} catch (const std::runtime_error&) {
  return false;
}

Results compress_one(TextureRequest request, const std::shared_future<Device>& device,
                     const fs::path& material, const fs::path& output) {
  request.source = MaterialSource::at(material);
  request.flags.save_compressed = output;
  const fs::path& json = request.common.json;
  if (is_among(json, Paths{request.source.paths.front(), output}))
    throw UsageError(fmt::format("--json would overwrite '{}'; give it a file of its own", json.string()));

  TextureJob job(request, device);
  if (is_done(output, job.inputs())) {
    print_result("Skipped: {} is up to date\n", output.string());
    return {{"status", "skipped"}, {"output", output.string()}};
  }
  // Under its own name, half a training would pass for done.
  const fs::path unfinished = output.string() + ".partial";
  Results results = job.run(unfinished);
  const bool is_finished = results["output"] == output.string();
  if (is_finished) fs::remove(unfinished);
  results["status"] = is_finished ? "compressed" : "interrupted";
  return results;
}

}  // namespace

Results compress_materials(const TextureRequest& request, const std::shared_future<Device>& device) {
  const fs::path& folder = request.source.paths.front();
  const fs::path& destination = request.flags.save_compressed;
  const std::vector<fs::path> materials = texture::materials_in(folder);
  // Its results would be taken for a manifest next time, or overwrite one.
  if (const fs::path& json = request.common.json; is_among(json, Paths{folder / json.filename()}))
    throw UsageError(
        fmt::format("--json would be among the materials of '{}'; put it elsewhere", folder.string()));
  if (materials.empty())
    throw FileError(
        fmt::format("the folder '{}' holds neither manifests nor folders of images", folder.string()));
  std::vector<std::string> names(materials.size());
  std::ranges::transform(materials, names.begin(), [](const fs::path& path) {
    return (is_directory(path) ? path.filename() : path.stem()).string();
  });
  names = texture::distinct(names);
  io::create_folder(destination);
  device.get();  // Without it every material would fail alike.

  Results list = Results::array();
  std::vector<std::string> failed;
  for (size_t i = 0; i < materials.size() && caught_signal() == 0; ++i) {
    print_result("Material {} of {}: {}\n", i + 1, materials.size(), names[i]);
    list.push_back({{"name", names[i]}});
    try {
      list.back().update(compress_one(request, device, materials[i], destination / (names[i] + ".wft")));
    } catch (const UsageError&) {
      throw;
    } catch (const std::exception& error) {
      print_error(fmt::format("{}: {}", names[i], error.what()));
      list.back().update({{"status", "failed"}, {kErrorKey, error.what()}});
      failed.push_back(names[i]);
    }
  }

  const auto count = [&](std::string_view status) {
    return std::count_if(list.begin(), list.end(),
                         [&](const Results& each) { return each["status"] == status; });
  };
  print_result("Materials: {} compressed, {} skipped, {} failed\n", count("compressed"), count("skipped"),
               failed.size());
  Results results = {{"materials", list}};
  if (!failed.empty())
    results[kErrorKey] = fmt::format("{} of {} materials failed: {}", failed.size(), materials.size(),
                                     fmt::join(failed, ", "));
  return results;
}

}  // namespace warpfuse::cli
