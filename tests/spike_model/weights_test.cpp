#include <rapidcheck.h>
#include <zlib.h>

#include <cmath>
#include <numeric>
#include <span>

#include "samples.h"
#include "spike/model/connections.h"
#include "spike/model/sigmoid.h"
#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::spike {
namespace {

using Kind = ConnectionPattern::Kind;
using SenderLists = std::vector<std::vector<int32_t>>;

Model joined(std::vector<int> sender, std::vector<int> receiver, ConnectionPattern pattern) {
  Model model = {
      .layers = {{.name = "A", .shape = std::move(sender)}, {.name = "B", .shape = std::move(receiver)}},
      .paths = {{.sender = 0, .receiver = 1, .pattern = std::move(pattern)}}};
  derive(model);
  return model;
}

SenderLists sender_lists(const Model& model) {
  const PathWeights path = connect(model, model.paths[0]);
  SenderLists lists;
  for (size_t i = 0; i + 1 < path.first_synapses.size(); ++i)
    lists.emplace_back(path.senders.begin() + path.first_synapses[i],
                       path.senders.begin() + path.first_synapses[i + 1]);
  return lists;
}

int any_int(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }

std::vector<int> any_shape(bool has_pools) {
  std::vector<int> shape(has_pools ? 4 : 2);
  for (int& extent : shape) extent = any_int(1, 3);
  return shape;
}

ConnectionPattern any_pattern(Kind kind) {
  return {.kind = kind,
          .connects_self = any_int(0, 1) == 1,
          .is_reciprocal = any_int(0, 1) == 1,
          .count = any_int(0, 4),
          .first_sender = any_int(0, 2),
          .first_receiver = any_int(0, 2),
          .size = {any_int(1, 5), any_int(1, 5)},
          .skip = {any_int(0, 3), any_int(0, 3)},
          .start = {any_int(-7, 3), any_int(-7, 3)},
          .wraps = any_int(0, 1) == 1,
          .share = static_cast<float>(any_int(0, 10)) / 10,
          .seed = any_int(0, 9)};
}

TEST(SpikeConnections, SmallExamples) {
  EXPECT_EQ(
      sender_lists(joined({1, 3}, {1, 4}, {.kind = Kind::kOneToOne, .first_sender = 1, .first_receiver = 1})),
      (SenderLists{{}, {1}, {2}, {}}));
  const ConnectionPattern by_pool = {.kind = Kind::kPoolOneToOne};
  EXPECT_EQ(sender_lists(joined({1, 2, 1, 2}, {3, 1, 1, 1}, by_pool)), (SenderLists{{0, 1}, {2, 3}, {}}));
  EXPECT_EQ(sender_lists(joined({1, 2}, {1, 2, 1, 2}, by_pool)), (SenderLists{{0}, {0}, {1}, {1}}));
  EXPECT_EQ(sender_lists(joined({1, 3}, {1, 2, 1, 1}, by_pool)), (SenderLists{{0, 1, 2}, {0, 1, 2}}));
  EXPECT_EQ(sender_lists(joined({1, 2, 1, 2}, {1, 2}, by_pool)), (SenderLists{{0, 1}, {2, 3}}));
  EXPECT_EQ(sender_lists(joined({1, 2, 1, 2}, {1, 1}, {.kind = Kind::kPoolOneToOne, .first_sender = 1})),
            (SenderLists{{2, 3}}));
  EXPECT_EQ(sender_lists(joined({1, 3, 1, 1}, {1, 2, 1, 1}, {.kind = Kind::kBlaNovel})),
            (SenderLists{{1, 2}, {}}));

  Model lateral = joined({1, 3}, {1, 3}, {});
  lateral.paths[0].sender = 1;
  EXPECT_EQ(sender_lists(lateral), (SenderLists{{1, 2}, {0, 2}, {0, 1}}));
  const Model listed = quietly_parsed(R"({"layers": [{"name": "A", "shape": [1, 3]}],
      "paths": [{"send": "A", "recv": "A", "senders": [[2, 0], [], [1]]}]})");
  EXPECT_EQ(sender_lists(quietly_parsed(model_json(listed))), (SenderLists{{0, 2}, {}, {1}}));
}

TEST(SpikeConnections, AreAsManyAsCountedAndSurviveWritingOut) {
  EXPECT_TRUE(rc::check([] {
    for (const Kind kind : {Kind::kFull, Kind::kOneToOne, Kind::kPoolOneToOne, Kind::kPoolTile,
                            Kind::kUniformRandom, Kind::kBlaNovel}) {
      const auto shape = [&] { return any_shape(kind == Kind::kBlaNovel || any_int(0, 1) == 1); };
      Model model = joined(shape(), shape(), any_pattern(kind));
      Path& path = model.paths[0];
      path.sender = any_int(0, 1);
      const SenderLists lists = sender_lists(model);
      const bool skips_self = path.sender == 1 && !path.pattern.connects_self &&
                              (kind == Kind::kFull || kind == Kind::kUniformRandom);
      for (int receiver = 0; skips_self && receiver < std::ssize(lists); ++receiver)
        RC_ASSERT(std::ranges::count(lists[receiver], receiver) == 0);
      RC_ASSERT(sender_lists(parse_model(model_json(model), "again.json")) == lists);

      const int64_t counted = count_synapses(model);
      path.pattern = {.kind = Kind::kListed, .senders = lists};
      check(model);
      RC_ASSERT(count_synapses(model) == counted);
    }
  }));
}

TEST(SpikeConnections, TilesMatchAWalkOverEachWindow) {
  EXPECT_TRUE(rc::check([] {
    ConnectionPattern pattern = any_pattern(Kind::kPoolTile);
    pattern.is_reciprocal = false;
    const std::array<int, 2> extent = {any_int(1, 6), any_int(1, 6)};
    const auto covers = [&](int axis, int receiving, int sending) {
      for (int i = 0; i < pattern.size[axis]; ++i) {
        const int distance = pattern.start[axis] + receiving * pattern.skip[axis] + i - sending;
        if ((pattern.wraps ? distance % extent[axis] : distance) == 0) return true;
      }
      return false;
    };
    const int senders = extent[0] * extent[1] * 2;
    SenderLists expected(12);
    SenderLists mirrored(senders);
    for (int receiver = 0; receiver < 12; ++receiver) {
      for (int sender = 0; sender < senders; ++sender) {
        if (!covers(0, receiver / 6, sender / 2 / extent[1]) ||
            !covers(1, receiver / 2 % 3, sender / 2 % extent[1]))
          continue;
        expected[receiver].push_back(sender);
        mirrored[sender].push_back(receiver);
      }
    }
    RC_ASSERT(sender_lists(joined({extent[0], extent[1], 1, 2}, {2, 3, 2, 1}, pattern)) == expected);
    pattern.is_reciprocal = true;
    RC_ASSERT(sender_lists(joined({2, 3, 2, 1}, {extent[0], extent[1], 1, 2}, pattern)) == mirrored);
  }));
}

TEST(SpikeConnections, RandomOnesFavourNoSender) {
  std::vector<int> uses(20);
  for (const auto& senders :
       sender_lists(joined({4, 5}, {40, 100}, {.kind = Kind::kUniformRandom, .share = 0.25F}))) {
    ASSERT_EQ(senders.size(), 5);
    for (const int sender : senders) ++uses[sender];
  }
  for (const int count : uses) EXPECT_NEAR(count, 1000, 4 * std::sqrt(4000 * 0.25 * 0.75));
}

std::pair<double, double> mean_and_deviation(std::span<const float> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  return {mean, std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / count -
                          mean * mean)};
}

TEST(SpikeInitialWeights, SigmoidAndItsInverseMatchDoublePrecision) {
  for (const float gain : {1.0F, 2.5F, 6.0F}) {
    for (int step = 1; step < 1000; ++step) {
      const float weight = static_cast<float>(step) / 1000;
      const double odds = (1.0 - weight) / weight;
      EXPECT_NEAR(linear_from_weight(weight, 0.5F, gain), 1 / (1 + std::pow(odds, 1.0 / gain)), 2e-7);
      EXPECT_NEAR(weight_from_linear(weight, 0.5F, gain), 1 / (1 + std::pow(odds, gain)), 3e-7);
    }
    EXPECT_EQ(linear_from_weight(0, 0.5F, gain), 0);
    EXPECT_EQ(linear_from_weight(3, 0.5F, gain), 1);
  }
}

TEST(SpikeInitialWeights, AreUniformCenteredAndSymmetric) {
  const Model model = built_in_model("ra25");
  const Weights weights = initial_weights(model, 7);
  check(model, weights);
  EXPECT_TRUE(weights == initial_weights(model, 7));
  EXPECT_NE(weights.paths[0].weights, initial_weights(model, 8).paths[0].weights);

  const PathWeights& forth = weights.paths[2];
  const PathWeights& back = weights.paths[1];
  EXPECT_NEAR(mean_and_deviation(forth.weights).second, 0.25 / std::sqrt(3.0), 0.003);
  EXPECT_NEAR(mean_and_deviation(forth.slow_weights).second, 0.125 / std::sqrt(3.0), 0.002);
  for (size_t i = 0; i < 100; ++i) {
    EXPECT_NEAR(mean_and_deviation(std::span(forth.slow_weights).subspan(100 * i, 100)).first, 0.5, 1e-6);
    for (size_t j = 0; j < 100; ++j) {
      const size_t at = 100 * i + j;
      ASSERT_EQ(forth.weights[at], back.weights[100 * j + i]);
      ASSERT_NEAR(forth.weights[at],
                  2 * forth.slow_weights[at] / (1 + std::pow(1.0 / forth.linear_weights[at] - 1, 6)), 1e-6);
    }
  }
  EXPECT_THAT(weights.paths[4].slow_weights, ::testing::Each(0.5F));
}

TEST(SpikeInitialWeights, GiveEachPoolEveryTargetAndEachUnitItsOwnBase) {
  const Model model =
      quietly_parsed(R"({"layers": [{"name": "Patch", "type": "VSPatch", "shape": [1, 2, 2, 2]},
      {"name": "GP", "type": "GP", "shape": [100, 100], "params": {"Acts.Init.GeBase": 2}}]})");
  const Weights weights = initial_weights(model, 1);
  const LayerWeights& patch = weights.layers[0];
  for (const int first : {0, 4}) {
    const auto pool = patch.target_share.begin() + first;
    EXPECT_THAT(std::vector(pool, pool + 4), ::testing::UnorderedElementsAre(0.5, 1, 1.5, 2));
    EXPECT_EQ(patch.gi_base[first], 0.5F * (2 - *pool));
    EXPECT_EQ(patch.mean_activity[first], 0.2F * *pool);
  }
  const auto [mean, deviation] = mean_and_deviation(weights.layers[1].ge_base);
  EXPECT_NEAR(mean, 2, 0.008);
  EXPECT_NEAR(deviation, 0.2, 0.006);
  EXPECT_EQ(std::ranges::min(weights.layers[1].gi_base), 0);
}

TEST(SpikeWeights, CheckNamesWhatDoesNotFit) {
  const Model model = quietly_parsed(two_layers());
  const auto expect_refused = [&](void (*damage)(Weights&), const std::string& message) {
    Weights weights = initial_weights(model, 0);
    damage(weights);
    EXPECT_THAT([&] { check(model, weights); }, throws_with<ShapeError>(message));
  };
  expect_refused([](Weights& w) { w.paths.clear(); }, "0 pathways");
  expect_refused([](Weights& w) { w.layers[1].ge_base.pop_back(); },
                 "layer 'B': the weights have 19 of GeBase");
  expect_refused([](Weights& w) { w.layers[0].gi_factor = NAN; }, "GiMult");
  expect_refused([](Weights& w) { w.paths[0].weights[3] = 4.5F; }, "pathway 'A' to 'B': Wt number 3 is 4.5");
  expect_refused([](Weights& w) { w.paths[0].senders[6] = 9; }, "receiver 1");
  expect_refused([](Weights& w) { w.paths[0].first_synapses[3] = 1000; }, "must ascend");
}

class SpikeWeightsFile : public ::testing::Test {
 protected:
  Weights read_text(std::string_view text) const {
    io::write_file(path_, text);
    return read_weights(path_, joined({1, 2}, {1, 1}, {}));
  }

  static std::string with_receiver(std::string_view members) {
    return fmt::format(
        R"({{"Layers": [{{"Layer": "A", "Paths": null}}, {{"Paths": [{{"Rs": [{{{}}}], "From": "A"}}],
                                        "MetaData": {{"GiMult": "1.5", "Note": "mine"}}, "Layer": "B"}}]}})",
        members);
  }

  testing::TemporaryDirectory folder_;
  std::filesystem::path path_ = folder_ / "net.wts.gz";
};

TEST_F(SpikeWeightsFile, GivesBackWhatWasWritten) {
  for (const auto& [name, file] : {std::pair("bgventral", "a.wts"), {"deepfsa", "b.wts.gz"}}) {
    const Model model = built_in_model(name);
    Weights written = initial_weights(model, 1);
    written.layers[3].gi_factor = 1.0625F;
    write_weights(folder_ / file, model, written);
    EXPECT_EQ(io::read_file(folder_ / file, 1 << 24).starts_with("\x1f\x8b"),
              std::string_view(file).ends_with(".gz"));
    Weights read = read_weights(folder_ / file, model, 2);
    for (size_t i = 0; i < read.paths.size(); ++i) {
      EXPECT_THAT(read.paths[i].linear_weights,
                  ::testing::Pointwise(::testing::FloatNear(1e-5F), written.paths[i].linear_weights));
      read.paths[i].linear_weights = written.paths[i].linear_weights;
    }
    for (size_t i = 0; i < read.layers.size(); ++i) {
      read.layers[i].activity_share = written.layers[i].activity_share;
      read.layers[i].share_error = written.layers[i].share_error;
    }
    EXPECT_TRUE(read == written) << name;
  }
}

TEST_F(SpikeWeightsFile, TakesKeysInAnyOrderAndDrawsMissingSlowWeights) {
  const Weights weights =
      read_text("\xef\xbb\xbf" + with_receiver(R"("wt": [0.25, 1], "Si": [0, 1], "Wt2": [[3]])") + "\r\n");
  EXPECT_THAT(weights.paths[0].weights, ::testing::ElementsAre(0.25F, 1));
  EXPECT_EQ(weights.paths[0].slow_weights,
            initial_weights(joined({1, 2}, {1, 1}, {}), 0).paths[0].slow_weights);
  EXPECT_EQ(weights.layers[1].gi_factor, 1.5F);
}

TEST_F(SpikeWeightsFile, KeepsItsOwnRandomConnections) {
  const Model other = joined({4, 4}, {2, 2}, {.kind = Kind::kUniformRandom, .seed = 1});
  const Weights written = initial_weights(other, 0);
  write_weights(path_, other, written);
  EXPECT_EQ(read_weights(path_, joined({4, 4}, {2, 2}, {.kind = Kind::kUniformRandom})).paths[0].senders,
            written.paths[0].senders);
}

TEST_F(SpikeWeightsFile, OfAnotherNetworkIsRefusedByName) {
  const Model model = joined({2, 2}, {2, 2}, {.kind = Kind::kOneToOne, .count = 2});
  write_weights(path_, model, initial_weights(model, 0));
  const auto expect_refused = [&](void (*change)(Model&), const std::string& message) {
    Model other = model;
    change(other);
    EXPECT_THAT([&] { read_weights(path_, other); }, throws_with<ShapeError>(message));
  };
  expect_refused([](Model& m) { m.layers[1].name = "C"; }, "there is no layer 'B'");
  expect_refused([](Model& m) { m.layers.push_back({"C", {}, {1, 1}}); }, "layer 'C' is not in the file");
  expect_refused([](Model& m) { m.layers[1].shape = {3, 3}; }, "layer 'B' has 4 units in the file, but 9");
  expect_refused([](Model& m) { m.paths.clear(); }, "pathway 'A' to 'B' that the model lacks");
  expect_refused([](Model& m) { m.paths.push_back({1, 0}); }, "pathway 'B' to 'A' is not in the file");
  expect_refused([](Model& m) { m.paths[0].pattern = {}; }, "2 synapses, but the model has 4 and 16");
  expect_refused([](Model& m) { m.paths[0].pattern.first_sender = 1; },
                 "pathway 'A' to 'B': the senders of receiver 0");
}

TEST_F(SpikeWeightsFile, DamageIsNamed) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "JSON data is damaged"},
           {std::string(100, '['), "layout of a weights file"},
           {with_receiver(R"("Si": [0, 1], "Wt": [1])"), "different lengths"},
           {with_receiver(R"("Si": [0, 1], "Wt": [1, null])"), "not a number"},
           {with_receiver(R"("Si": [0, 1e12], "Wt": [1, 1])"), "has the sender"},
           {with_receiver(R"("Ri": 3)"), "has the number 3"},
           {with_receiver(R"("Si": [0, 1], "Wt": [1, -1])"), "Wt number 1 is -1"},
       })
    EXPECT_THAT(([&, &damaged = text] { read_text(damaged); }), throws_with<Error>(message));

  const Model model = joined({1, 2}, {1, 1}, {});
  write_weights(path_, model, initial_weights(model, 0));
  const std::string whole = io::read_file(path_, 1 << 20);
  for (size_t size = 0; size < whole.size(); size += 7)
    EXPECT_THROW(read_text(whole.substr(0, size)), FileError);
  EXPECT_THAT([&] { read_weights(folder_ / "absent.wts", model); }, throws_with<FileError>("absent.wts"));
}

TEST_F(SpikeWeightsFile, StopsInflatingPastWhatTheModelCouldNeed) {
  gzFile file = gzopen(path_.c_str(), "wb1");
  const std::string spaces(1 << 20, ' ');
  for (int i = 0; i < 17; ++i) gzputs(file, spaces.c_str());
  gzclose(file);
  EXPECT_THAT([&] { read_weights(path_, joined({1, 1}, {1, 1}, {})); }, throws_with<FileError>("could need"));
}

TEST_F(SpikeWeightsFile, IsLeftAsItWasWhenTheWeightsAreBad) {
  io::write_file(path_, "old");
  EXPECT_THROW(write_weights(path_, built_in_model("ra25"), {}), ShapeError);
  EXPECT_EQ(io::read_file(path_, 10), "old");
}

TEST_F(SpikeWeightsFile, ReadsThePeersTrainedRa25) {
  const auto directory = testing::reference_directory();
  if (!directory) GTEST_SKIP() << "no reference data";
  const std::filesystem::path trained = *directory / "spike/ra25/trained.wts.gz";
  const Weights weights = read_weights(trained, built_in_model("ra25"));
  EXPECT_EQ(weights.layers[0].mean_minus_activity, 0.22222123F);
  EXPECT_EQ(weights.layers[1].target_share[0], 1.9688612F);
  EXPECT_EQ(weights.paths[0].weights[25], 0.4001F);
  EXPECT_EQ(weights.paths[0].slow_weights[25], 0.4423F);
  EXPECT_NEAR(weight_from_linear(weights.paths[0].linear_weights[25], 0.4423F, 6), 0.4001F, 1e-6);
  EXPECT_THAT([&] { read_weights(trained, built_in_model("bench")); },
              throws_with<ShapeError>("layer 'Hidden1'"));
}

}  // namespace
}  // namespace warpfuse::spike
