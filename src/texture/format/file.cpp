#include "texture/format/file.h"

#include <zlib.h>

#include "io/bytes.h"

namespace warpfuse::texture {
namespace {

constexpr std::string_view kSignature = "\x89WFT";
constexpr uint32_t kVersion = 1;
constexpr size_t kFrameBytes = 12;

uint32_t checksum_of(std::string_view bytes) {
  return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

std::string write_file(const BitWriter& description, const BitWriter& network, const PackedLatents& latents) {
  BitWriter head = description;
  head.put(network);
  head.put(latents.tables);
  const std::string body = std::string(head.bytes()).append(latents.payload.bytes());
  const uint32_t frame[] = {kVersion, checksum_of(body)};
  return std::string(kSignature).append(io::bytes_of<uint32_t>(frame)).append(body);
}

Contents read_file(std::string_view bytes) {
  if (bytes.starts_with("NTEX")) {
    throw FileError(
        "it is an .ntc file of RTXNTC, whose pixel format is not documented; compress its source images "
        "again");
  }
  if (!bytes.starts_with(kSignature.substr(0, bytes.size()))) throw FileError("it is not a .wft texture set");
  if (const auto version = io::load<uint32_t>(bytes, 4); version != kVersion) {
    throw FileError(
        fmt::format("it has version {} of the format, but this warpfuse reads {}; it is damaged, or needs a "
                    "newer warpfuse",
                    version, kVersion));
  }
  const auto checksum = io::load<uint32_t>(bytes, 8);
  bytes.remove_prefix(kFrameBytes);
  if (checksum != checksum_of(bytes))
    io::throw_damaged("texture", "cut short or changed: its checksum is wrong");

  BitReader bits(bytes);
  Contents contents{.description = read_description(bits)};
  contents.network = read_network(bits, contents.description.finish.channels);
  contents.latents = read_latents(bits, contents.description.geometry, contents.network.shape);
  return contents;
}

}  // namespace warpfuse::texture
