// A snapshot's arrays have the names of a TrainerState's, with "_binary" added. Its step counts and learning
// rates, one set for each optimizer in the tree, all follow here from the trainer's one count and one rate.
#include "warpfuse/field/snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <stdexcept>

#include "field/optimizer_plan.h"
#include "io/bytes.h"
#include "io/document.h"
#include "io/half.h"

namespace warpfuse::field {
namespace {

using Floats = std::vector<float>;

constexpr int64_t kMaxSnapshotBytes = int64_t{1} << 34;
/// What tiny-cuda-nn multiplies gradients by when its parameters are halves.
constexpr float kHalfLossScale = 128;

void check_arguments(std::string_view operation, const Model& model, const Trainer* trainer) {
  if (model.config().network.bias) {
    throw ConfigError(
        fmt::format("{}: the model has biases, but tiny-cuda-nn's snapshots have none; "
                    "set network.bias to false, or use a warpfuse model file",
                    operation));
  }
  if (trainer != nullptr && &trainer->model() != &model) {
    throw ConfigError(fmt::format("{}: the trainer trains another model; pass that one", operation));
  }
}

bool is_optimizer_array(const std::string& name) {
  return name.starts_with("optimizer.") && !name.ends_with(".total_of_norms");  // which tiny-cuda-nn drops
}

/// Averages of the parameters have the parameters' type, and all else is float.
bool has_params_type(const std::string& name) { return name.find(".weights_") != std::string::npos; }

Floats scaled(Floats values, float factor) {
  for (float& value : values) value *= factor;
  return values;
}

/// An optimizer's place in the tree, and how far it has come.
struct Place {
  std::string path;
  uint32_t steps;
  float rate;  ///< of its core, with the decays around it applied
};

/// How far a decay has brought the rate down, as of the latest of its `steps`.
float decay_factor(const ExponentialDecayConfig& decay, uint32_t steps) {
  return steps == 0 ? 1 : std::exp(optim::decay_of(decay, 1).log_factor(steps - 1));
}

/// Calls `visit(kind, place)` for each optimizer in the tree, outermost first.
template <class Visit>
void walk(const OptimizerConfig& config, Place place, Visit& visit) {
  const auto visit_here = [&](const auto& kind) { visit(kind, place); };
  for (const OptimizerWrapper& wrapper : config.wrappers) {
    std::visit(visit_here, wrapper);
    place.path += ".nested";
    if (const auto* batched = std::get_if<BatchedConfig>(&wrapper))
      place.steps /= batched->batch_size_multiplier;
    if (const auto* decay = std::get_if<ExponentialDecayConfig>(&wrapper)) {
      place.rate *= decay_factor(*decay, place.steps);
    }
  }
  std::visit(visit_here, config.core);
  const auto* composite = std::get_if<CompositeOptimizerConfig>(&config.core);
  for (size_t i = 0; composite != nullptr && i < composite->nested.size(); ++i) {
    const OptimizerConfig& part = composite->nested[i].optimizer;
    walk(part, {fmt::format("{}.nested.{}", place.path, i), place.steps, place.rate * part.learning_rate()},
         visit);
  }
}

class Writer {
 public:
  Writer(const Floats& params, bool as_halves) : as_halves_(as_halves) {
    document_["n_params"] = std::ssize(params);
    document_["params_type"] = as_halves ? "__half" : "float";
    put_array("params", params, as_halves_);
  }

  void put_optimizer(const OptimizerConfig& config, TrainerState state) {
    state_ = std::move(state);
    for (const auto& [name, values] : state_.floats) {
      if (is_optimizer_array(name)) put_array(name, values, as_halves_ && has_params_type(name));
    }
    for (const auto& [name, values] : state_.counts) {
      if (is_optimizer_array(name)) put_bytes(name, io::bytes_of(std::span(values)));
    }
    walk(config, {"optimizer", state_.counts.at("steps")[0], state_.floats.at("learning_rate")[0]}, *this);
  }

  std::string finish() { return io::encode_msgpack(std::move(document_)); }

  void operator()(const AdamConfig& /*adam*/, const Place& place) { put_core(place, ".base_learning_rate"); }
  void operator()(const NovogradConfig& /*novograd*/, const Place& place) {
    put_core(place, ".base_learning_rate");
  }
  void operator()(const SgdConfig& /*sgd*/, const Place& place) { put_core(place, ".learning_rate"); }

  void operator()(const CompositeOptimizerConfig& composite, const Place& place) {
    document_[place.path + ".learning_rate_factor"] = place.rate;
    for (size_t i = 0; i < composite.nested.size(); ++i) {
      document_[fmt::format("{}.base_learning_rates.{}", place.path, i)] =
          composite.nested[i].optimizer.learning_rate();
    }
  }

  void operator()(const ExponentialDecayConfig& decay, const Place& place) {
    document_[place.path + ".learning_rate"] = place.rate;
    document_[place.path + ".learning_rate_factor"] = decay_factor(decay, place.steps);
  }

  void operator()(const BatchedConfig& /*batched*/, const Place& place) {
    const std::string name = place.path + ".averaged_gradients";
    const Floats gradients = scaled(state_.floats.at(name), as_halves_ ? kHalfLossScale : 1);
    put_array(name, gradients, false);
    put_array(name + "_half", gradients, as_halves_);
    document_[place.path + ".current_step"] = int64_t{place.steps};
  }

  /// The other wrappers have only arrays.
  void operator()(const auto& /*wrapper*/, const Place& /*place*/) {}

 private:
  void put_core(const Place& place, const char* rate_key) {
    document_[place.path + ".current_step"] = int64_t{place.steps};
    document_[place.path + rate_key] = place.rate;
  }

  void put_array(const std::string& name, const Floats& values, bool as_halves) {
    if (as_halves) return put_bytes(name, io::encode_halves(values));
    put_bytes(name, io::bytes_of(std::span(values)));
  }

  void put_bytes(const std::string& name, std::string_view bytes) {
    if (bytes.size() > UINT32_MAX) {
      throw FileError(
          fmt::format("a snapshot cannot hold {}: it has {} bytes, and MessagePack's limit is 4 GiB; use a "
                      "warpfuse model file",
                      name, bytes.size()));
    }
    document_[name + "_binary"] = io::Binary(bytes.begin(), bytes.end());
  }

  bool as_halves_;
  io::Document document_;
  TrainerState state_;
};

struct OtherOptimizer : std::runtime_error {
  explicit OtherOptimizer(const std::string& sign)
      : runtime_error(sign + ", so it was trained by another optimizer than the config's") {}
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : document_(io::decode_document(bytes)) {
    const std::string type = has("params_type") ? get<std::string>("params_type") : "__half";
    if (type != "__half" && type != "float") {
      throw FileError(fmt::format("its params_type is '{:.40}', but must be __half or float", type));
    }
    as_halves_ = type == "__half";
  }

  Floats params(int64_t n_params) const {
    Floats params = floats("params", as_halves_);
    if (has("n_params") && get<int64_t>("n_params") != std::ssize(params)) {
      throw FileError(fmt::format("it is damaged: its n_params is {}, but it holds {} parameters",
                                  get<int64_t>("n_params"), params.size()));
    }
    if (std::ssize(params) != n_params) {
      throw FileError(
          fmt::format("it holds {} parameters, but the model has {}; use the config "
                      "and the numbers of inputs and outputs that it was trained with",
                      params.size(), n_params));
    }
    if (!std::ranges::all_of(params, [](float value) { return std::isfinite(value); })) {
      throw FileError("some of its parameters are not finite, so it is damaged or its training had diverged");
    }
    return params;
  }

  bool has_optimizer() const {
    return std::ranges::any_of(document_, [](const auto& leaf) { return is_optimizer_array(leaf.first); });
  }

  /// `state` gives the arrays' names and sizes.
  TrainerState optimizer(const OptimizerConfig& config, TrainerState state) {
    state_ = std::move(state);
    state_.floats.erase("gradient");
    for (auto& [name, values] : state_.floats) {
      std::ranges::fill(values, 0.0F);
      if (!is_optimizer_array(name)) continue;
      Floats stored = floats(name, as_halves_ && has_params_type(name));
      // tiny-cuda-nn has none for a grid's levels.
      if (name.ends_with("per_layer_second_moments")) stored.resize(std::max(stored.size(), values.size()));
      replace(name, values, std::move(stored));
    }
    for (auto& [name, values] : state_.counts) {
      std::ranges::fill(values, 0);  // older snapshots count no steps for each parameter
      if (is_optimizer_array(name) && has(name + "_binary")) {
        replace(name, values, io::load_all<uint32_t>(bytes(name, sizeof(uint32_t))));
      }
    }
    walk(config, {"optimizer"}, *this);
    state_.counts["steps"] = {steps_.value()};
    state_.floats["learning_rate"] = {rate_.value()};
    const auto mend = [this](const auto& kind, const Place& place) { this->recompute_mean(kind, place); };
    walk(config, {"optimizer", steps_.value()}, mend);
    return std::move(state_);
  }

  void operator()(const AdamConfig& /*adam*/, const Place& place) { read_core(place, ".base_learning_rate"); }
  void operator()(const NovogradConfig& /*novograd*/, const Place& place) {
    read_core(place, ".base_learning_rate");
  }
  void operator()(const SgdConfig& /*sgd*/, const Place& place) { read_core(place, ".learning_rate"); }

  void operator()(const CompositeOptimizerConfig& /*composite*/, const Place& place) {
    read_rate(place.path + ".learning_rate_factor");
  }

  void operator()(const ExponentialDecayConfig& /*decay*/, const Place& place) {
    read_rate(place.path + ".learning_rate");
  }

  /// tiny-cuda-nn leaves the mean that it has used in place until the next step.
  void operator()(const BatchedConfig& batched, const Place& place) {
    Floats& gradients = state_.floats.at(place.path + ".averaged_gradients");
    gradients = scaled(std::move(gradients), as_halves_ ? 1 / kHalfLossScale : 1);
    if (read_steps(place) % batched.batch_size_multiplier == 0) std::ranges::fill(gradients, 0.0F);
  }

  void operator()(const auto& /*wrapper*/, const Place& /*place*/) {}

 private:
  /// The stored mean is a running sum, which in tiny-cuda-nn strays from its samples.
  void recompute_mean(const AverageConfig& average, const Place& place) {
    if (place.steps == 0) return;
    const auto n_taken = static_cast<float>(std::min<uint32_t>(place.steps, average.n_samples));
    const Floats& samples = state_.floats.at(place.path + ".weights_samples");
    Floats& mean = state_.floats.at(place.path + ".weights_average");
    std::ranges::fill(mean, 0.0F);
    for (size_t i = 0; i < samples.size(); ++i) mean[i % mean.size()] += samples[i] / n_taken;
  }
  void recompute_mean(const auto& /*other*/, const Place& /*place*/) {}

  bool has(const std::string& key) const { return document_.contains(key); }

  template <class T>
  const T& get(const std::string& key) const {
    if (!has(key)) {
      if (is_optimizer_array(key)) throw OtherOptimizer(fmt::format("it has no '{}'", key));
      throw FileError(fmt::format("it has no '{}', so it is not a tiny-cuda-nn snapshot", key));
    }
    const T* value = std::get_if<T>(&document_.at(key));
    if (value == nullptr) throw FileError(fmt::format("it is damaged: its '{}' has the wrong type", key));
    return *value;
  }

  std::string_view bytes(const std::string& name, size_t element_bytes) const {
    const auto& binary = get<io::Binary>(name + "_binary");
    if (binary.size() % element_bytes != 0) {
      throw FileError(fmt::format("it is damaged: its '{}_binary' has {} bytes, which is no multiple of {}",
                                  name, binary.size(), element_bytes));
    }
    return io::bytes_of(std::span(binary));
  }

  Floats floats(const std::string& name, bool as_halves) const {
    return as_halves ? io::decode_halves(bytes(name, 2)) : io::load_all<float>(bytes(name, sizeof(float)));
  }

  template <class T>
  static void replace(const std::string& name, std::vector<T>& values, std::vector<T> stored) {
    if (stored.size() != values.size()) {
      throw OtherOptimizer(fmt::format("its '{}_binary' holds {} values, but the config's optimizer needs {}",
                                       name, stored.size(), values.size()));
    }
    values = std::move(stored);
  }

  // The outermost count and rate are the trainer's.

  uint32_t read_steps(const Place& place) {
    const int64_t steps = get<int64_t>(place.path + ".current_step");
    if (steps < 0 || steps > UINT32_MAX)
      throw FileError(fmt::format("it is damaged: its current_step is {}", steps));
    steps_ = steps_.value_or(steps);
    return steps;
  }

  void read_rate(const std::string& key) {
    const bool is_whole = has(key) && std::holds_alternative<int64_t>(document_.at(key));
    const double rate = is_whole ? static_cast<double>(get<int64_t>(key)) : get<double>(key);
    if (!(rate >= 0 && rate <= std::numeric_limits<float>::max())) {
      throw FileError(fmt::format("it is damaged: its '{}' is {}", key, rate));
    }
    rate_ = rate_.value_or(rate);
  }

  void read_core(const Place& place, const char* rate_key) {
    read_steps(place);
    read_rate(place.path + rate_key);
  }

  io::Document document_;
  bool as_halves_;
  TrainerState state_;
  std::optional<uint32_t> steps_;
  std::optional<float> rate_;
};

/// A trainer's averages start from the parameters that it was made with, so it needs a new one's state. Its
/// arrays stay where they are, for any Graph that has recorded them.
void restart(const Stream& stream, Trainer& trainer) {
  stream.synchronize();
  Trainer fresh(trainer.model());
  fresh.set_learning_rate(trainer.learning_rate());
  trainer.set_state(stream, fresh.state(stream));
}

}  // namespace

void load_snapshot(const Stream& stream, const std::filesystem::path& path, Model& model, Trainer* trainer,
                   const WarningHandler& warn) {
  check_arguments("load_snapshot", model, trainer);
  std::optional<TrainerState> state;
  std::string why_afresh = "it holds no training state";
  const Floats params = io::decode_file(path, kMaxSnapshotBytes, [&](std::string_view bytes) {
    Reader reader(bytes);
    Floats stored = reader.params(model.n_params());
    if (trainer == nullptr || !reader.has_optimizer()) return stored;
    try {
      state = reader.optimizer(model.config().optimizer, trainer->state(stream));
    } catch (const OtherOptimizer& other) {
      why_afresh = other.what();
      if (!warn)
        throw FileError(why_afresh +
                        "; use the config that it was trained with, or load it without a trainer");
    }
    return stored;
  });
  model.set_params(stream, params);
  if (trainer == nullptr) return;
  if (state) return trainer->set_state(stream, *state);
  restart(stream, *trainer);
  if (warn) warn(fmt::format("the optimizer starts afresh from '{}': {}", path.string(), why_afresh));
}

void save_snapshot(const Stream& stream, const std::filesystem::path& path, const Model& model,
                   const Trainer* trainer) {
  check_arguments("save_snapshot", model, trainer);
  const Floats params = model.inference_params(stream);
  const bool as_halves = model.config().precision == Precision::kFp16;
  const float largest = as_halves ? io::kLargestHalf : std::numeric_limits<float>::max();
  if (!std::ranges::all_of(params, [&](float value) { return std::abs(value) <= largest; })) {
    throw DivergenceError(fmt::format(
        "'{}' was not written: training diverged, and left parameters that are not finite in the model's "
        "precision; lower optimizer.learning_rate",
        path.string()));
  }
  Writer writer(params, as_halves);
  if (trainer != nullptr) writer.put_optimizer(model.config().optimizer, trainer->state(stream));
  io::write_file(path, writer.finish());
}

}  // namespace warpfuse::field
