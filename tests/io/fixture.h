#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "support/files.h"
#include "warpfuse/io/file.h"
#include "warpfuse/io/image.h"

namespace warpfuse::io {

/// Matches a call that throws FileError with all of `words` in its message.
template <class... Words>
auto refused(Words... words) {
  return ::testing::ThrowsMessage<FileError>(::testing::AllOf(::testing::HasSubstr(words)...));
}

template <class Sample>
Image random_image(int64_t width, int64_t height, int channels, uint32_t seed = 1) {
  std::mt19937 random(seed);
  std::vector<Sample> samples(width * height * channels);
  for (Sample& sample : samples) sample = static_cast<Sample>(random());
  return {width, height, channels, samples};
}

inline Image bytes_image(int64_t width, int64_t height, int channels, std::vector<uint8_t> samples) {
  return {width, height, channels, std::move(samples)};
}

class IoTest : public ::testing::Test {
 protected:
  /// A file that holds `bytes`.
  std::filesystem::path file(std::string_view bytes) const {
    std::ofstream(directory_ / name_, std::ios::binary) << bytes;
    return directory_ / name_;
  }

  Image decode(std::string_view bytes) const { return read_image(file(bytes)); }
  auto decoding(std::string bytes) const {
    return [this, bytes = std::move(bytes)] { decode(bytes); };
  }

  /// Every truncation must be refused. Other damage may go unnoticed, but must end in an image or a
  /// FileError.
  void expect_survives_damage(const std::string& bytes) const {
    ASSERT_NO_THROW(decode(bytes));
    for (size_t size = 0; size < bytes.size(); ++size) {
      ASSERT_THAT(decoding(bytes.substr(0, size)), refused(name_))
          << "cut to " << size << " of " << bytes.size();
    }
    std::mt19937 random(1);
    for (int trial = 0; trial < 300; ++trial) {
      std::string damaged = bytes;
      damaged[random() % bytes.size()] = static_cast<char>(random());
      try {
        check(decode(damaged));
      } catch (const FileError& error) {
        ASSERT_THAT(error.what(), ::testing::HasSubstr(name_));
      }
    }
  }

  testing::TemporaryDirectory directory_;
  /// Of all formats only TGA needs its extension.
  std::string name_ = "input.dat";
};

}  // namespace warpfuse::io
