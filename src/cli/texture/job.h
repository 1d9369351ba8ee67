#pragma once

#include <future>
#include <nlohmann/json.hpp>

#include "cli/texture/request.h"
#include "warpfuse/texture/decoder.h"

namespace warpfuse::cli {

/// All that a request asks for one material.
class TextureJob {
 public:
  /// Lists the files to read, and reads any manifest. Waits for `device` only when it is needed.
  TextureJob(TextureRequest request, std::shared_future<Device> device);
  TextureJob(const TextureJob&) = delete;
  TextureJob& operator=(const TextureJob&) = delete;

  const std::vector<std::filesystem::path>& inputs() const { return inputs_; }

  /// If Ctrl-C cuts the training short and there is an `unfinished` path, the set is saved there instead.
  Results run(const std::filesystem::path& unfinished = {});

 private:
  texture::Material load_source() const;
  /// Of `shape`, the samples do not count.
  void prepare_outputs(const texture::Material& shape) const;
  texture::TextureSet compress(const texture::Material& source, const std::filesystem::path& unfinished);
  texture::Material decode(const texture::TextureSet& set);
  /// Gives `source` as many mips as `result`.
  void judge(texture::Material& source, const texture::TextureSet& set, const texture::Material& result);
  void save_images(const texture::Material& material);
  void save_shader(const texture::TextureSet& set);

  TextureRequest request_;
  const TextureFlags& flags_ = request_.flags;
  std::shared_future<Device> device_;
  std::optional<texture::Manifest> manifest_;
  std::vector<std::filesystem::path> inputs_;
  double target_psnr_ = 0;
  Results results_;
};

}  // namespace warpfuse::cli
