// Each struct lists its fields once, for both the writer and the reader. Fields are only ever added, and a
// reader passes over those that it does not know.
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "warpfuse/io/file.h"
#include "warpfuse/measure/run.h"

namespace warpfuse::measure {
namespace {

constexpr int kVersion = 1;

template <class T, class Struct>
concept Is = std::is_same_v<std::remove_const_t<T>, Struct>;

#define WARPFUSE_FIELD(name) visit(#name, self.name)

void for_each_field(Is<Estimate> auto& self, auto visit) {
  WARPFUSE_FIELD(value), WARPFUSE_FIELD(low), WARPFUSE_FIELD(high);
}

void for_each_field(Is<Reading> auto& self, auto visit) {
  WARPFUSE_FIELD(at_s), WARPFUSE_FIELD(sm_mhz), WARPFUSE_FIELD(temperature_c), WARPFUSE_FIELD(power_w);
  WARPFUSE_FIELD(throttled_by), WARPFUSE_FIELD(core_wait);
}

void for_each_field(Is<Ratio> auto& self, auto visit) {
  for_each_field(self.speedup, visit);
  WARPFUSE_FIELD(verdict);
}

void for_each_field(Is<KernelReport> auto& self, auto visit) {
  WARPFUSE_FIELD(name), WARPFUSE_FIELD(us), WARPFUSE_FIELD(blocks), WARPFUSE_FIELD(threads);
  WARPFUSE_FIELD(registers), WARPFUSE_FIELD(shared_bytes), WARPFUSE_FIELD(spilled_bytes);
  WARPFUSE_FIELD(serializes_wgmma), WARPFUSE_FIELD(blocks_per_sm), WARPFUSE_FIELD(occupancy);
  WARPFUSE_FIELD(occupancy_limit), WARPFUSE_FIELD(waves), WARPFUSE_FIELD(tail_share);
  WARPFUSE_FIELD(flops_per_s), WARPFUSE_FIELD(bytes_per_s), WARPFUSE_FIELD(diagnosis);
}

void for_each_field(Is<Explanation> auto& self, auto visit) {
  WARPFUSE_FIELD(flops_per_call), WARPFUSE_FIELD(bytes_per_call), WARPFUSE_FIELD(peak_flops_per_s);
  WARPFUSE_FIELD(peak_bytes_per_s), WARPFUSE_FIELD(kernels), WARPFUSE_FIELD(diagnosis);
}

void for_each_field(Is<OpponentResult> auto& self, auto visit) {
  WARPFUSE_FIELD(name), WARPFUSE_FIELD(kernel), WARPFUSE_FIELD(error), WARPFUSE_FIELD(call_us);
  WARPFUSE_FIELD(tflops), WARPFUSE_FIELD(ratio), WARPFUSE_FIELD(checks);
}

/// All but the estimate, whose fields stand among these.
void for_each_field(Is<Result> auto& self, auto visit) {
  WARPFUSE_FIELD(name), WARPFUSE_FIELD(variant), WARPFUSE_FIELD(unit), WARPFUSE_FIELD(verified);
  WARPFUSE_FIELD(error), WARPFUSE_FIELD(ratio), WARPFUSE_FIELD(device), WARPFUSE_FIELD(compiler);
  WARPFUSE_FIELD(tuning), WARPFUSE_FIELD(cache), WARPFUSE_FIELD(call_us), WARPFUSE_FIELD(call_cycles);
  WARPFUSE_FIELD(first_call_s), WARPFUSE_FIELD(settled), WARPFUSE_FIELD(throttled), WARPFUSE_FIELD(dropped);
  WARPFUSE_FIELD(cpu_peak_gflops), WARPFUSE_FIELD(share_of_ceiling), WARPFUSE_FIELD(checks);
  WARPFUSE_FIELD(tflops), WARPFUSE_FIELD(kernel), WARPFUSE_FIELD(opponent), WARPFUSE_FIELD(note);
  WARPFUSE_FIELD(why), WARPFUSE_FIELD(samples), WARPFUSE_FIELD(readings);
}

#undef WARPFUSE_FIELD

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

struct Writer {
  using Json = nlohmann::ordered_json;

  template <class T>
  static Json json(const T& value) {
    if constexpr (Plain<T>) {
      return value;
    } else {
      Json object = Json::object();
      add_fields(object, value);
      return object;
    }
  }
  template <class T>
  static Json json(const std::optional<T>& value) {
    return value ? json(*value) : Json();
  }
  template <class T>
  static Json json(const std::vector<T>& values) {
    Json list = Json::array();
    for (const T& value : values) list.push_back(json(value));
    return list;
  }
  static Json json(const std::map<std::string, double>& values) { return values; }
  static Json json(Verdict verdict) { return name_of(verdict); }
  static Json json(const std::vector<Fact>& facts) {
    Json object = Json::object();
    for (const auto& [name, value] : facts) object[name] = value;
    return object;
  }
  static Json json(const std::vector<Check>& checks) {
    Json object = Json::object();
    for (const auto& [what, error, limit] : checks) object[what] = {{"error", error}, {"limit", limit}};
    return object;
  }
  static Json json(const Result& result) {
    const auto [value, low, high] = result.estimate.value_or(Estimate{});
    Json object = {{"name", result.name}, {"value", value}, {"unit", result.unit},
                   {"low", low},          {"high", high},   {"verified", nullptr}};
    add_fields(object, result);
    object.emplace("samples", Json::array());
    return object;
  }

  /// Leaves out the empty ones.
  static void add_fields(Json& object, const auto& value) {
    for_each_field(value, [&](const char* key, const auto& field) {
      if (Json written = json(field); !written.empty() && written != Json(""))
        object[key] = std::move(written);
    });
  }
};

/// A value in a file, which knows its place for messages.
class Reader {
 public:
  using Json = nlohmann::json;

  Reader(const Json& json, std::string place) : json_(json), place_(std::move(place)) {}

  /// A field that is absent or null keeps its value.
  void read_field(const std::string& key, auto& field) const {
    require(json_.is_object(), "an object");
    const auto found = json_.find(key);
    if (found == json_.end() || found->is_null()) return;
    Reader(*found, place_ + (place_.ends_with(' ') ? "" : ".") + key).read(field);
  }

 private:
  template <class T>
  void read(T& value) const {
    if constexpr (std::is_same_v<T, bool>) {
      require(json_.is_boolean(), "true or false");
    } else if constexpr (std::is_integral_v<T>) {
      require(json_.is_number_integer(), "a whole number");
    } else if constexpr (Plain<T>) {
      require(std::is_floating_point_v<T> ? json_.is_number() : json_.is_string(),
              std::is_floating_point_v<T> ? "a number" : "text");
    }
    if constexpr (Plain<T>) {
      json_.get_to(value);
    } else {
      read_fields(value);
    }
  }
  template <class T>
  void read(std::optional<T>& value) const {
    read(value.emplace());
  }
  template <class T>
  void read(std::vector<T>& values) const {
    require(json_.is_array(), "a list");
    for (const Json& item : json_) {
      const Reader reader(item, fmt::format("{}[{}]", place_, values.size()));
      reader.read(values.emplace_back());
    }
  }
  void read(std::map<std::string, double>& values) const {
    for (const auto& item : items()) read_field(item.key(), values[item.key()]);
  }
  void read(Verdict& verdict) const {
    for (const Verdict known : {Verdict::kNoDifference, Verdict::kFaster, Verdict::kSlower}) {
      verdict = known;
      if (json_ == name_of(known)) return;
    }
    require(false, "a verdict");
  }
  void read(std::vector<Fact>& facts) const {
    for (const auto& item : items()) {
      const Json& value = item.value();
      facts.push_back({item.key(), value.is_string() ? value.get<std::string>() : value.dump()});
    }
  }
  void read(std::vector<Check>& checks) const {
    for (const auto& item : items()) {
      Check& check = checks.emplace_back(Check{item.key(), NAN, 0});  // JSON writes a NaN as null
      const Reader reader(item.value(), place_ + "." + item.key());
      reader.read_field("error", check.error);
      reader.read_field("limit", check.limit);
    }
  }
  void read(Result& result) const {
    read_fields(result);
    require(json_.contains("name") && json_.contains("value"), "a result with a name and a value");
    Estimate estimate;
    read_field("value", estimate.value);
    estimate.low = estimate.high = estimate.value;
    read_fields(estimate);
    if (result.verified != false) result.estimate = estimate;
  }

  void read_fields(auto& value) const {
    for_each_field(value, [this](const char* key, auto& field) { this->read_field(key, field); });
  }
  decltype(std::declval<const Json&>().items()) items() const {
    require(json_.is_object(), "an object");
    return json_.items();
  }
  void require(bool holds, std::string_view expected) const {
    if (!holds) throw ConfigError(fmt::format("{} is {}, but should be {}", place_, shown(json_), expected));
  }

  const Json& json_;
  std::string place_;
};

}  // namespace

std::string to_json(const Run& run) {
  const Writer::Json file = {{"version", kVersion},
                             {"environment", Writer::json(run.environment)},
                             {"tags", Writer::json(run.tags)},
                             {"results", Writer::json(run.results)}};
  // Names and paths need not be valid UTF-8.
  return file.dump(2, ' ', false, Writer::Json::error_handler_t::replace) + "\n";
}

Run parse_run(std::string_view json, std::string_view origin) {
  const Reader::Json file = parse_json_object(json, origin, "a run");
  if (!file.contains("results"))
    throw ConfigError(
        fmt::format("{}: has no \"results\"; give a file that `warpfuse bench --json` wrote", origin));
  const Reader reader(file, fmt::format("{}: ", origin));
  int64_t version = kVersion;
  reader.read_field("version", version);
  if (version > kVersion)
    throw ConfigError(fmt::format("{}: is of version {}, and needs a later warpfuse", origin, version));
  Run run;
  reader.read_field("environment", run.environment);
  reader.read_field("tags", run.tags);
  reader.read_field("results", run.results);
  return run;
}

Run load_run(const std::filesystem::path& path) {
  return parse_run(io::read_file(path, kMaxRunBytes), path.string());
}

}  // namespace warpfuse::measure
