#include "go/analysis/server.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "go/analysis/fields.h"
#include "go/analysis/query_parser.h"
#include "go/config/failure.h"
#include "go/rules/query.h"
#include "go/rules/spelling.h"
#include "warpfuse/base/version.h"

namespace warpfuse::go::analysis {
namespace {

using nlohmann::json;

/// The release of KataGo whose protocol this is. GUIs choose their features by it.
constexpr const char* kProtocolVersion = "1.17.2";
constexpr size_t kLoggedComplaintBytes = 1000;

std::string problem_of(const QueryError& error) {
  return std::string(error.what()).substr(error.field().size() + 2);
}

}  // namespace

Server::Server(Engine& engine, const Options& options, ModelFacts model, Streams streams)
    : engine_(engine),
      options_(options),
      model_(std::move(model)),
      streams_(std::move(streams)),
      scheduler_(
          engine, options.parallel_searches,
          {.send = [this](const std::string& line) { return send(line); },
           .send_failure =
               [this](const Turn& turn, const std::string& reason) {
                 return send(logged_complaint(
                     {{"id", json::parse(turn.query->id)}, {"turnNumber", turn.number}, {"error", reason}}));
               },
           .has_hung_up = streams_.has_hung_up}) {
  options_.conventions.pass_alive_assumes_suicide = engine.model().pass_alive_assumes_suicide;
}

void Server::handle(const std::string& line) {
  if (trimmed(line).empty()) return;
  if (options_.logs_requests) streams_.log("Request: " + line);
  json failure = json::object();
  try {
    json request = parse_json_object(line, "the line", "a request");
    failure["id"] = std::string(Fields(request).required_text("id"));
    return request.contains("action") ? act(std::move(request)) : start_query(request);
  } catch (const QueryError& error) {
    failure.update({{"field", error.field()}, {"error", problem_of(error)}});
  } catch (const std::exception& error) {
    failure["error"] = reason_for(error);
  }
  scheduler_.send(logged_complaint(failure));
}

void Server::reject(const std::string& reason) { scheduler_.send(logged_complaint({{"error", reason}})); }

void Server::start_query(const json& request) {
  ParsedQuery query = parse_query(request, options_);
  for (const auto& [field, message] : query.warnings)
    scheduler_.send(logged_complaint({{"id", request["id"]}, {"field", field}, {"warning", message}}));
  scheduler_.add(std::move(query.turns));
}

void Server::act(json request) {
  const json action = request["action"];
  if (action == "query_version") {
    request.update({{"version", kProtocolVersion}, {"git_hash", fmt::format("warpfuse {}", version())}});
    scheduler_.send(json_text(request));
  } else if (action == "query_models") {
    request["models"] = json::array({model_description()});
    scheduler_.send(json_text(request));
  } else if (action == "clear_cache") {
    scheduler_.clear_cache(json_text(request));
  } else if (action == "terminate") {
    terminate(request, json_text(Fields(request).required_text("terminateId")));
  } else if (action == "terminate_all") {
    terminate(request, std::nullopt);
  } else {
    refuse("action", action, "query_version, query_models, clear_cache, terminate or terminate_all");
  }
}

void Server::terminate(const json& request, const std::optional<std::string>& id) {
  const auto listed = Fields(request).integers("turnNumbers", INT32_MIN, INT32_MAX);
  std::optional<std::set<int64_t>> numbers;
  if (listed) numbers.emplace(listed->begin(), listed->end());
  scheduler_.terminate(
      [id, numbers](const Turn& turn) {
        return (!id || *id == turn.query->id) && (!numbers || numbers->contains(turn.number));
      },
      json_text(request));
}

json Server::model_description() const {
  return {{"name", model_.file},
          {"internalName", engine_.model().name},
          {"version", engine_.model().version},
          {"maxBatchSize", model_.max_batch},
          {"usesHumanSLProfile", false},
          {"usingFP16", model_.is_fp16 ? "true" : "false"}};
}

std::string Server::logged_complaint(const json& reply) const {
  std::string line = json_text(reply);
  if (options_.logs_complaints)
    streams_.log((reply.contains("error") ? "Error: " : "Warning: ") + abridged(line, kLoggedComplaintBytes));
  return line;
}

bool Server::send(const std::string& line) const {
  if (options_.logs_replies) streams_.log("Response: " + line);
  return streams_.send(line);
}

}  // namespace warpfuse::go::analysis
