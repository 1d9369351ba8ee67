#include "texture/bench/workloads.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "texture/encoder/training_run.h"
#include "texture/format/network.h"
#include "texture/samples.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::texture {
namespace {

constexpr double kBitsPerTexel = 2.6;
/// That calls take turns among.
constexpr int kBuffers = 4;
constexpr int kSampledPlaces = 1 << 22;

Options options_for(const Device& device, bool is_fixed_rate, uint32_t seed) {
  return {.bits_per_texel = kBitsPerTexel,
          .is_fixed_rate = is_fixed_rate,
          .steps = device.is_gpu() ? 4000 : 300,
          .seed = seed};
}

std::string name_of(Shape shape) {
  return fmt::format("{} fine features, {} inputs, width {}", shape.fine, shape.inputs(), shape.width);
}

class Training final : public measure::Workload {
 public:
  Training(const Stream& stream, const Material& material, Options options)
      : device_(stream.device()),
        material_(material),
        options_(std::move(options)),
        subject_(device_, material, options_),
        run_(stream, subject_, options_) {
    while (run_.steps_taken() < options_.steps / 2) run_.step();
  }

  void run(int64_t call) override { run_.repeat(options_.steps / 2 - 1 - call % (options_.steps / 8)); }

  /// Finishes the run. Its last steps see what a decoder does, and all of them must have taught it something.
  std::vector<measure::Check> verify() override {
    while (run_.steps_taken() < run_.freezing()) run_.step();
    run_.progress();
    while (!run_.is_done()) run_.step();
    subject_.design.weight_bits = kMaxWeightBits;  // so that their rounding hides nothing
    const double seen = run_.progress().psnr, decoded = decoded_psnr(material_, TextureSet(run_.file()));
    Options idle = options_;
    idle.steps = 1;
    const double untrained = decoded_psnr(material_, compress(device_, material_, idle));
    return {{"decibels between training and decoding", std::fabs(seen - decoded), 0.5},
            {"decibels lost by training", untrained - decoded, 0}};
  }

  std::string kernel() const override { return name_of(subject_.design.shape); }

 private:
  Device device_;
  const Material& material_;
  Options options_;
  Subject subject_;
  TrainingRun run_;
};

template <class Sample>
measure::Check agreement(const std::vector<Sample>& texels, const std::vector<Sample>& expected) {
  constexpr double kLevelsPerSample = 255.0 / unit_sample<Sample>();
  double most = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double difference = kLevelsPerSample * std::fabs(static_cast<double>(texels[i]) - expected[i]);
    most = difference <= most ? most : difference;
    if (std::isnan(most)) break;
  }
  return {"8-bit levels from the CPU's other way to decode", most, 1};
}

class Decoding final : public measure::Workload {
 public:
  Decoding(Stream stream, const TextureSet& set)
      : stream_(std::move(stream)), decoder_(stream_.device(), set), whole_(decoder_.whole(0)) {
    for (Buffer<uint8_t>& texels : texels_)
      texels = {stream_.device(), int64_t{whole_.width} * whole_.height * set.info().channels};
  }

  void run(int64_t call) override {
    decoder_.decode(stream_, whole_, texels_[last_ = call % kBuffers].data());
  }

  std::vector<measure::Check> verify() override {
    std::vector<Place> places(static_cast<size_t>(whole_.width) * whole_.height);
    for (int i = 0; i < std::ssize(places); ++i) places[i] = {i % whole_.width, i / whole_.width};
    const Device cpu({.device = "cpu"});
    std::vector<float> floats(texels_[last_].size());
    Decoder(cpu, decoder_.set()).sample(Stream(cpu), places.data(), std::ssize(places), floats.data());
    std::vector<uint8_t> expected(floats.size());
    std::ranges::transform(floats, expected.begin(),
                           [](float x) { return std::lround(255 * std::clamp(x, 0.0F, 1.0F)); });
    return {agreement(texels_[last_].download(stream_), expected)};
  }

 private:
  Stream stream_;
  Decoder decoder_;
  Region whole_;
  std::array<Buffer<uint8_t>, kBuffers> texels_;
  int64_t last_ = 0;
};

class Sampling final : public measure::Workload {
 public:
  Sampling(Stream stream, const TextureSet& set, int64_t count, uint32_t seed)
      : stream_(std::move(stream)),
        decoder_(stream_.device(), set),
        texels_(stream_.device(), count * set.info().channels) {
    std::mt19937 random(seed);
    std::vector<Place> places(count);
    for (Buffer<Place>& buffer : places_) {
      for (Place& place : places)
        place = {static_cast<int>(random() % set.info().width),
                 static_cast<int>(random() % set.info().height)};
      buffer = {stream_, places};
    }
  }

  void run(int64_t call) override {
    const Buffer<Place>& places = places_[last_ = call % kBuffers];
    decoder_.sample(stream_, places.data(), places.size(), texels_.data());
  }

  std::vector<measure::Check> verify() override {
    const Device cpu({.device = "cpu"});
    const SetInfo& info = decoder_.set().info();
    std::vector<float> whole(static_cast<size_t>(info.width) * info.height * info.channels), expected;
    Decoder(cpu, decoder_.set()).decode(Stream(cpu), decoder_.whole(0), whole.data());
    for (const Place& place : places_[last_].download(stream_))
      std::copy_n(&whole[(int64_t{place.y} * info.width + place.x) * info.channels], info.channels,
                  std::back_inserter(expected));
    return {agreement(texels_.download(stream_), expected)};
  }

 private:
  Stream stream_;
  Decoder decoder_;
  std::array<Buffer<Place>, kBuffers> places_;
  Buffer<float> texels_;
  int64_t last_ = 0;
};

/// Makes a workload of a set, which is compressed once for all variants.
template <class Make>
measure::WorkloadMaker with_set(const MaterialSource& material, bool is_fixed_rate, Make make) {
  return [=, kept = std::make_shared<std::optional<TextureSet>>()](const Stream& stream, uint32_t seed) {
    if (!*kept)
      *kept = compress(stream.device(), material(), options_for(stream.device(), is_fixed_rate, seed));
    return make(stream, **kept, seed);
  };
}

}  // namespace

measure::Benchmark training_benchmark(std::string name, const MaterialSource& material, bool is_fixed_rate) {
  const auto prepare = [=](const Stream& stream, uint32_t seed) {
    return std::make_unique<Training>(stream, material(), options_for(stream.device(), is_fixed_rate, seed));
  };
  const auto search_space = [=](const Device& device) -> std::optional<measure::SearchSpace> {
    if (!device.is_gpu()) return std::nullopt;
    const Options options = options_for(device, is_fixed_rate, 0);
    const Subject subject(device, material(), options);
    return gpu_search_space(device, subject.design.shape, batch_of(subject, options));
  };
  return {.name = std::move(name),
          .unit = "steps/s",
          .work_per_call = 1,
          .prepare = prepare,
          .search_space = search_space};
}

measure::Benchmark decoding_benchmark(std::string name, const MaterialSource& material, bool is_fixed_rate) {
  const auto make = [](const Stream& stream, const TextureSet& set, uint32_t /*seed*/) {
    return std::make_unique<Decoding>(stream, set);
  };
  return {.name = std::move(name),
          .unit = "Mtexels/s",
          .prepare = with_set(material, is_fixed_rate, make),
          .find_work_per_call = [material] { return material().width() * 1e-6 * material().height(); }};
}

measure::Benchmark sampling_benchmark(std::string name, const MaterialSource& material, bool is_fixed_rate) {
  const auto count = [material] {
    return std::min(kSampledPlaces, material().width() * material().height());
  };
  const auto make = [count](const Stream& stream, const TextureSet& set, uint32_t seed) {
    return std::make_unique<Sampling>(stream, set, count(), seed);
  };
  return {.name = std::move(name),
          .unit = "Mtexels/s",
          .prepare = with_set(material, is_fixed_rate, make),
          .find_work_per_call = [count] { return count() * 1e-6; }};
}

}  // namespace warpfuse::texture
