// KataGo's analysis protocol: a JSON object on each line, in both directions.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "go/analysis/scheduler.h"

namespace warpfuse::go::analysis {

/// Lines have no newline. `send` is called by one thread, though not the caller's, and `log` by any.
struct Streams {
  /// Returns false once nobody listens.
  std::function<bool(const std::string& line)> send;
  std::function<void(const std::string& line)> log;
  /// Optional. Whether nobody listens, for when there is nothing to send. The thread that sends calls it.
  std::function<bool()> has_hung_up;
};

/// What query_models tells besides the model's header.
struct ModelFacts {
  std::string file;
  /// 0 if the engine chose it.
  int max_batch = 0;
  bool is_fp16 = false;
};

/// For one thread. Destroying it drops the turns that have had no final reply.
class Server {
 public:
  /// options.parallel_searches must be positive.
  Server(Engine& engine, const Options& options, ModelFacts model, Streams streams);

  /// Returns without waiting for replies. Whatever is wrong with the line is one of them.
  void handle(const std::string& line);
  /// For a line that could not be read.
  void reject(const std::string& reason);
  /// Waits for every final reply. Call nothing after it.
  void finish() { scheduler_.finish(); }

 private:
  void start_query(const nlohmann::json& request);
  void act(nlohmann::json request);
  void terminate(const nlohmann::json& request, const std::optional<std::string>& id);
  nlohmann::json model_description() const;
  std::string logged_complaint(const nlohmann::json& reply) const;
  bool send(const std::string& line) const;

  Engine& engine_;
  Options options_;
  ModelFacts model_;
  Streams streams_;
  Scheduler scheduler_;
};

}  // namespace warpfuse::go::analysis
