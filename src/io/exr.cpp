#include <IexBaseExc.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>
#include <ImfVersion.h>

#include <algorithm>

#include "io/bytes.h"
#include "io/image_formats.h"

namespace warpfuse::io {
namespace {

using Names = std::vector<std::string>;

Names standard_channels(int count) {
  Names names = count >= 3 ? Names{"R", "G", "B"} : Names{"Y"};
  if (count % 2 == 0) names.emplace_back("A");
  return names;
}

Names channels_to_read(const Imf::ChannelList& channels) {
  Names present;
  for (auto channel = channels.begin(); channel != channels.end(); ++channel)
    present.emplace_back(channel.name());
  const auto has = [&](const std::string& name) { return channels.findChannel(name) != nullptr; };
  // Beside chroma channels, Y is not the whole picture.
  for (int count = 4; count >= (has("RY") ? 3 : 1); --count) {
    if (std::ranges::all_of(standard_channels(count), has)) return standard_channels(count);
  }
  if (present.size() == 1) return present;
  throw FileError(fmt::format("its channels are {}; export it with R, G and B, or with Y alone",
                              fmt::join(present, ", ")));
}

Imf::FrameBuffer interleaved(const Names& names, const float* samples, const Imath::Box2i& window) {
  Imf::FrameBuffer frame;
  for (size_t c = 0; c < names.size(); ++c) {
    frame.insert(names[c], Imf::Slice::Make(Imf::FLOAT, samples + c, window, names.size() * sizeof(float)));
  }
  return frame;
}

/// The library allocates what an attribute claims before it reads it. Each is a name, a type, a size and a
/// value.
void check_attribute_sizes(std::string_view bytes, int version) {
  size_t at = 2 * sizeof(int32_t);
  const auto skip_text = [&] {
    while (load<char>(bytes, at++) != '\0') {
    }
  };
  do {
    while (load<char>(bytes, at) != '\0') {
      skip_text();
      skip_text();
      at += sizeof(uint32_t) + load<uint32_t>(bytes, at);
    }
  } while (Imf::isMultiPart(version) && load<char>(bytes, ++at) != '\0');
}

/// Opening a file allocates by its header, so the header is read apart first.
Imath::Box2i checked_data_window(Imf::IStream& stream, int version) {
  Imf::Header header;
  stream.seekg(2 * sizeof(int32_t));
  header.readFrom(stream, version);
  stream.seekg(0);
  const Imath::Box2i& window = header.dataWindow();
  check_image_size(int64_t{window.max.x} - window.min.x + 1, int64_t{window.max.y} - window.min.y + 1);
  return window;
}

}  // namespace

Image decode_exr(std::string_view bytes) try {
  const auto version = load<int32_t>(bytes, 4);
  if (Imf::isNonImage(version)) throw FileError("deep EXR files are not supported; flatten it first");
  check_attribute_sizes(bytes, version);
  Imf::StdISStream stream;
  stream.str(std::string(bytes));
  const Imath::Box2i window = checked_data_window(stream, version);
  Imf::InputFile file(stream);
  if (!file.isComplete()) throw FileError(kTruncated);
  const Names names = channels_to_read(file.header().channels());

  Image image{.width = window.size().x + 1,
              .height = window.size().y + 1,
              .channels = static_cast<int>(names.size())};
  auto& samples = image.samples.emplace<std::vector<float>>();
  const auto read_rows_from = [&](int first) {
    samples.resize((window.max.y - first + 1) * image.width * image.channels);
    file.setFrameBuffer(interleaved(names, samples.data(), {{window.min.x, first}, window.max}));
    file.readPixels(first, window.max.y);
  };
  // EXR's compression has no useful bound, so the last row is the proof that the file holds what it claims.
  read_rows_from(window.max.y);
  read_rows_from(window.min.y);
  return image;
} catch (const Iex::BaseExc& error) {
  // The message opens with a sentence that names the stream.
  const std::string_view message = error.what();
  const size_t name_end = message.rfind("\". ");
  throw FileError(fmt::format("the EXR data is damaged or truncated ({}); copy or export the file again",
                              message.substr(name_end == std::string_view::npos ? 0 : name_end + 3)));
}

std::string encode_exr(const Image& image) {
  check(image);
  const auto* samples = std::get_if<std::vector<float>>(&image.samples);
  if (samples == nullptr)
    throw ShapeError(fmt::format("an EXR holds floats, not {}-bit samples; write a PNG", image.bit_depth()));

  const Names names = standard_channels(image.channels);
  Imf::Header header(static_cast<int>(image.width), static_cast<int>(image.height));
  for (const std::string& name : names) header.channels().insert(name, Imf::Channel(Imf::FLOAT));
  Imf::StdOSStream stream;
  {
    Imf::OutputFile file(stream, header);  // Its destructor finishes the file.
    file.setFrameBuffer(interleaved(names, samples->data(), header.dataWindow()));
    file.writePixels(static_cast<int>(image.height));
  }
  return stream.str();
}

}  // namespace warpfuse::io
