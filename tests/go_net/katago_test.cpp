// Against KataGo's own answers, from queries to finished evaluations.
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "base/os.h"
#include "go/rules/query.h"
#include "go_net/on_every_backend.h"
#include "go_rules/reference_lines.h"
#include "warpfuse/go/evaluation.h"
#include "warpfuse/go/features.h"
#include "warpfuse/go/model.h"
#include "warpfuse/go/network.h"

namespace warpfuse::go {
namespace {

using Json = nlohmann::json;
using Tolerances = std::map<std::string, double>;

/// The reference suggests those for the policy, outcomes, lead and ownership. The other outputs come from the
/// same layer as the lead, so they get its tolerance times their own slope.
Tolerances tolerances_for(const Device& device, const Model& model) {
  const bool is_transformer = summarize(model).family.ends_with("transformer");
  const double lead = !device.is_gpu() ? 0.01 : is_transformer ? 1.0 : 0.15;
  const double probability = device.is_gpu() ? 0.015 : 1e-4;
  return {{"policy", probability},
          {"outcome", probability},
          {"ownership", device.is_gpu() ? 0.03 : 5e-4},
          {"lead", lead},
          {"score", lead},
          {"root of score square", lead},
          {"variance time", 2 * lead},
          {"value error", lead / 10},
          {"score error", lead}};
}

class WorstErrors {
 public:
  void add(const std::string& kind, double value, double expected, const std::string& where) {
    const double error = std::isfinite(value) ? std::abs(value - expected) : INFINITY;
    if (error >= worst_[kind].first) worst_[kind] = {error, where};
  }

  void add_policy(const Evaluation& result, const std::vector<double>& expected, const std::string& where) {
    for (size_t i = 0; i + 1 < expected.size(); ++i) add("policy", result.policy.at(i), expected[i], where);
    add("policy", result.pass_policy, expected.back(), where);
  }

  void add_all(const Evaluation& result, const Json& raw, const std::string& where) {
    add_policy(result, raw.at("policy"), where);
    const std::vector<double> ownership = raw.at("whiteOwnership");
    for (size_t i = 0; i < ownership.size(); ++i)
      add("ownership", result.white_ownership.at(i), ownership[i], where);
    add("outcome", result.white_win, raw.at("whiteWin"), where);
    add("outcome", result.white_loss, raw.at("whiteLoss"), where);
    add("outcome", result.no_result, raw.at("noResult"), where);
    add("lead", result.white_lead, raw.at("whiteLead"), where);
    add("score", result.white_score, raw.at("whiteScoreSelfplay"), where);
    add("root of score square", std::sqrt(result.white_score_square),
        std::sqrt(raw.at("whiteScoreSelfplaySq").get<double>()), where);
    add("variance time", result.variance_time, raw.at("varTimeLeft"), where);
    add("value error", result.short_term_value_error, raw.at("shorttermWinlossError"), where);
    add("score error", result.short_term_score_error, raw.at("shorttermScoreError"), where);
  }

  void expect_within(const Tolerances& tolerances, const std::string& title) const {
    std::string line = title + ", worst errors:";
    for (const auto& [kind, tolerance] : tolerances) {
      const auto& [error, where] = worst_.at(kind);
      EXPECT_LE(error, tolerance) << kind << " of " << where;
      line += fmt::format(" {} {:.2g};", kind, error);
    }
    fmt::print("{}\n", line);
  }

 private:
  std::map<std::string, std::pair<double, std::string>> worst_;
};

void expect_raw_outputs(const Device& device, const std::filesystem::path& path,
                        const std::vector<Json>& rows) {
  struct Case {
    const Json& row;
    Position position;
    int symmetry;
  };
  std::vector<Case> cases;
  std::vector<Features> features;
  for (const Json& row : rows) {
    const Position position = position_of(row.at("query"));
    for (int symmetry = 0; symmetry < (row.contains("otherSymmetries") ? kSymmetries : 1); ++symmetry) {
      cases.push_back({row, position, symmetry});
      const int applied = raw_nn_symmetry(symmetry, position.width(), position.height());
      features.push_back(transformed(features_of(position), applied));
    }
  }

  const Model model = load_model(path);
  std::vector<Logits> logits(features.size());
  Evaluator(Network(device, model, {.warn = [](auto& text) { ADD_FAILURE() << text; }}))
      .evaluate(features, logits);

  WorstErrors worst;
  for (size_t i = 0; i < cases.size(); ++i) {
    const auto& [row, position, symmetry] = cases[i];
    const std::string where = fmt::format("{}, symmetry {}", row.at("query").at("id").dump(), symmetry);
    const Evaluation result = evaluation_of(logits[i], position, model.header);
    if (symmetry > 0) {
      const Json& expected = row.at("otherSymmetries").at(std::to_string(symmetry));
      worst.add("outcome", result.white_win, expected.at("whiteWin"), where);
      worst.add("lead", result.white_lead, expected.at("whiteLead"), where);
      continue;
    }
    worst.add_all(result, row.at("raw"), where);
    if (!row.contains("optimisticPolicy")) continue;
    worst.add_policy(evaluation_of(logits[i], position, model.header, {.optimism = 1}),
                     row.at("optimisticPolicy"), where + ", optimistic");
  }
  worst.expect_within(tolerances_for(device, model),
                      fmt::format("{} on {}", model.header.name, device.description()));
}

class KataGoNets : public NetTest {};
const std::vector<std::string> kNets = {"g170-b6c96-s175395328-d26788732",
                                        "b7c96h3tfrs-test5-cnorm",
                                        "b7c96h6kv3qk32v16tflrs-fson-bnh",
                                        "random-b3c32nbt-v14",
                                        "random-b3c32nbt-v15",
                                        "random-b2c64h2nbttf-v17"};
WARPFUSE_ON_EVERY_BACKEND_AND_NET(KataGoNets, kNets);

TEST_P(KataGoNets, GiveKataGosRawOutputs) {
  const std::vector<Json> rows = testing::go_reference_lines("raw/" + net_name() + ".jsonl.gz");
  if (rows.empty()) GTEST_SKIP() << "no reference folder";
  expect_raw_outputs(device(),
                     testing::reference_directory().value() / "go/models" / (net_name() + ".bin.gz"), rows);
}

class LargeKataGoNet : public testing::BackendTest {};
WARPFUSE_ON_EVERY_BACKEND(LargeKataGoNet);

TEST_P(LargeKataGoNet, GivesKataGosRawOutputs) {
  const std::optional<std::string> path = os::environment("WARPFUSE_B28_MODEL");
  if (!path)
    GTEST_SKIP() << "WARPFUSE_B28_MODEL does not name kata1-b28c512nbt-s8209287936-d4596492266.bin.gz";
  const auto rows = testing::go_reference_lines("raw/kata1-b28c512nbt-s8209287936-d4596492266.jsonl.gz");
  if (rows.empty()) GTEST_SKIP() << "no reference folder";
  expect_raw_outputs(device(), *path, rows);
}

}  // namespace
}  // namespace warpfuse::go
