#include "warpfuse/measure/measure.h"

#include <fmt/core.h>

#include <cmath>

#include "measure/sampling.h"
#include "measure/summary.h"
#include "warpfuse/base/error.h"

namespace warpfuse::measure {
namespace {

class SubjectWorkload final : public Workload {
 public:
  explicit SubjectWorkload(const Subject& subject) : subject_(subject) {}

  void run(int64_t /*call*/) override { subject_.call(); }
  std::vector<Check> verify() override { return subject_.verify ? subject_.verify() : std::vector<Check>(); }

 private:
  const Subject& subject_;
};

Entrant entrant_for(const Subject& subject, const std::shared_ptr<Timer>& timer) {
  if (!subject.call) throw ConfigError(fmt::format("cannot time \"{}\": it has no call", subject.name));
  const bool has_work = subject.work_per_call > 0 && std::isfinite(subject.work_per_call);
  if (subject.unit.empty() ? subject.work_per_call != 0 : !has_work) {
    throw ConfigError(
        fmt::format("\"{}\" does {} a call in the unit \"{}\"; give work above 0 and a unit, or neither",
                    subject.name, subject.work_per_call, subject.unit));
  }
  return {timer, [&subject] { return std::make_unique<SubjectWorkload>(subject); }};
}

}  // namespace

void check(const Options& options) {
  constexpr double kMostSeconds = 3600;
  const auto require = [](const char* name, double value, double most, const char* hint) {
    if (value >= 0 && value <= most) return;
    throw ConfigError(fmt::format("{} is {}, but must be from 0 to {}{}", name, value, most, hint));
  };
  require("seconds", options.seconds, kMostSeconds, "");
  require("precision", options.precision, 1, "; 0.01 means 1%");
  require("threshold", options.threshold, 1, "; 0.01 means 1%");
  if (options.timed_calls.value_or(1) < 1 || options.warm_up_calls.value_or(0) < 0)
    throw ConfigError("timed_calls must be at least 1, and warm_up_calls at least 0");
}

Result time(const Stream& stream, const Subject& subject, const Options& options) {
  check(options);
  const Entrant entrant = entrant_for(subject, make_timer(stream, options.cache, options.clock));
  Result result = summarise(sample_alone(entrant, options), {subject.unit, subject.work_per_call},
                            stream.device(), options);
  result.name = subject.name;
  return result;
}

std::vector<Result> compare(const Stream& stream, const std::vector<Subject>& subjects,
                            const Options& options) {
  check(options);
  if (subjects.size() < 2)
    throw ConfigError(fmt::format("a comparison needs two subjects or more, and has {}", subjects.size()));
  const std::shared_ptr<Timer> timer = make_timer(stream, options.cache, options.clock);
  std::vector<Entrant> entrants;
  entrants.reserve(subjects.size());
  for (const Subject& subject : subjects) entrants.push_back(entrant_for(subject, timer));

  std::vector<Result> results;
  for (const Series& series : sample_in_turns(entrants, options)) {
    const Subject& subject = subjects[results.size()];
    results.push_back(summarise(series, {subject.unit, subject.work_per_call}, stream.device(), options));
    results.back().name = subjects.front().name;
    results.back().variant = subject.name;
  }
  return results;
}

}  // namespace warpfuse::measure
