#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "cli/commands.h"
#include "cli/go/models.h"
#include "cli/terminal.h"
#include "go/net/backend.h"
#include "go/rules/query.h"
#include "io/line_reader.h"
#include "warpfuse/go/evaluation.h"
#include "warpfuse/go/features.h"
#include "warpfuse/go/network.h"

namespace warpfuse::cli {
namespace {

struct EvaluateFlags {
  std::filesystem::path model;
  std::filesystem::path queries;
  int64_t symmetry = 0;
  double optimism = 0;
  std::optional<int64_t> batch;
};

/// A line of the input, which has a position or an error.
struct Query {
  /// The start of the reply: a brace, and any id.
  std::string opening = "{";
  std::optional<go::Position> position;
  go::EvaluationOptions options;
  std::string error;
};

std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Query parse_query(const std::string& line, const std::string& place, const go::ModelHeader& model,
                  const EvaluateFlags& flags) {
  Query query;
  try {
    const nlohmann::json object = parse_json_object(line, place, "a query");
    if (object.contains("id")) query.opening = fmt::format(R"({{"id":{},)", json_text(object["id"]));
    const go::Position& position = query.position.emplace(
        go::position_of(object, {.pass_alive_assumes_suicide = model.pass_alive_assumes_suicide}));
    query.options = {.symmetry = go::raw_nn_symmetry(static_cast<int>(flags.symmetry), position.width(),
                                                     position.height()),
                     .optimism = static_cast<float>(flags.optimism)};
  } catch (const go::QueryError& error) {
    query.error = fmt::format("{}: {}", place, error.what());
  } catch (const ConfigError& error) {
    query.error = error.what();
  }
  return query;
}

/// All but the opening.
std::string reply_of(const go::Evaluation& result, int points) {
  return fmt::format(
      R"("whiteWin":{:.7g},"whiteLoss":{:.7g},"noResult":{:.7g},"whiteLead":{:.7g},"whiteScoreSelfplay":{:.7g},)"
      R"("whiteScoreSelfplaySq":{:.7g},"varTimeLeft":{:.7g},"shorttermWinlossError":{:.7g},)"
      R"("shorttermScoreError":{:.7g},"policy":[{},{}],"whiteOwnership":[{}]}})",
      result.white_win, result.white_loss, result.no_result, result.white_lead, result.white_score,
      result.white_score_square, result.variance_time, result.short_term_value_error,
      result.short_term_score_error, fmt::join(std::span(result.policy).first(points), ","),
      result.pass_policy, fmt::join(std::span(result.white_ownership).first(points), ","));
}

/// Prints a line for each query, and returns how many were errors.
int64_t answer(const std::vector<Query>& queries, go::Evaluator& evaluator, const go::ModelHeader& model) {
  std::vector<go::Features> features;
  for (const Query& query : queries) {
    if (query.position)
      features.push_back(go::transformed(go::features_of(*query.position), query.options.symmetry));
  }
  std::vector<go::Logits> logits(features.size());
  evaluator.evaluate(features, logits);

  auto next_logits = logits.begin();
  for (const Query& query : queries) {
    if (query.position) {
      const go::Evaluation result = go::evaluation_of(*next_logits++, *query.position, model, query.options);
      print_result("{}{}\n", query.opening, reply_of(result, query.position->board().points()));
    } else {
      print_error(query.error);
      print_result("{}\"error\":{}}}\n", query.opening, json_text(query.error));
    }
  }
  check_standard_output();
  return std::ssize(queries) - std::ssize(features);
}

Results evaluate_queries(const EvaluateFlags& flags, const CommonOptions& common) {
  if (!(flags.optimism >= 0 && flags.optimism <= 1))
    throw UsageError(fmt::format("--optimism must be from 0 to 1, not {}", flags.optimism));
  io::LineReader lines(flags.queries);
  const Device device = open_device(common);
  const int batch = static_cast<int>(flags.batch.value_or(device.is_gpu() ? 256 : 32));
  go::ModelHeader header;
  go::Evaluator evaluator = [&] {
    const go::Model model = open_go_model(flags.model, common);
    header = model.header;
    return go::Evaluator(go::Network(device, model, {.max_batch = batch, .warn = print_warning}));
  }();

  int64_t count = 0;
  int64_t errors = 0;
  std::vector<Query> queries;
  while (const std::optional<std::string> line = lines.next()) {
    queries.push_back(parse_query(*line, lines.place(), header, flags));
    if (++count % batch == 0) errors += answer(std::exchange(queries, {}), evaluator, header);
  }
  errors += answer(queries, evaluator, header);

  Results results = {
      {"device", device.description()}, {"model", header.name}, {"queries", count}, {"errors", errors}};
  if (errors > 0) results[kErrorKey] = fmt::format("{} of {} queries could not be evaluated", errors, count);
  return results;
}

}  // namespace

Command go_evaluate_command() {
  const auto flags = std::make_shared<EvaluateFlags>();
  return {.name = "evaluate",
          .summary = "Print a network's policy, value and ownership for each position, with no search",
          .example =
              "warpfuse go evaluate -model b6c96 queries.jsonl\n"
              "where each line is like "
              R"({"rules":"japanese","boardXSize":9,"boardYSize":9,"moves":[["B","E5"]]})",
          .options = {go_model_option("--model", flags->model),
                      {"QUERIES", &flags->queries,
                       "KataGo's analysis queries, one a line (default: standard input)"},
                      {.names = "--symmetry",
                       .target = &flags->symmetry,
                       .help = "How the network sees the board, from 0 (the default) to 7",
                       .at_least = 0,
                       .at_most = go::kSymmetries - 1},
                      {"--optimism", &flags->optimism,
                       "From 0 (the default) for the usual policy to 1 for the optimistic one"},
                      {.names = "--batch",
                       .target = &flags->batch,
                       .help = "Queries to read before answering (default: 256 on a GPU, 32 on the CPU)",
                       .at_most = go::kMaxBatch}},
          .run = [flags](const CommonOptions& common) { return evaluate_queries(*flags, common); }};
}

}  // namespace warpfuse::cli
