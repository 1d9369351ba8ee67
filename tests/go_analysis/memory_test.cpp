#include <gtest/gtest.h>

#include <future>

#include "go/analysis/server.h"
#include "warpfuse/go/synthetic.h"

namespace warpfuse::go::analysis {
namespace {

TEST(GoAnalysis, HoldsOnlyItsCacheBetweenQueriesAndClearCacheFreesThat) {
  const Device device({.device = "cpu", .threads = 1});
  Engine engine({&device, 1}, synthetic_model(ModelShape{.channels = 16, .blocks = 1}));
  const int64_t idle_bytes = engine.memory_bytes();
  std::promise<void> answered;
  const auto send = [&](const std::string& line) {
    if (line.find("rootInfo") != std::string::npos) answered.set_value();
    return true;
  };
  Server server(engine, {.parallel_searches = 2, .logs_complaints = false}, {}, {.send = send});

  server.handle(R"({"id":"a","rules":"chinese","boardXSize":9,"boardYSize":9,"moves":[],"maxVisits":2000})");
  ASSERT_EQ(answered.get_future().wait_for(std::chrono::minutes(1)), std::future_status::ready);
  EXPECT_GT(engine.memory_bytes(), idle_bytes + 500'000);

  server.handle(R"({"id":"b","action":"clear_cache"})");
  server.finish();
  EXPECT_EQ(engine.memory_bytes(), idle_bytes);
}

}  // namespace
}  // namespace warpfuse::go::analysis
