#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <span>

#include "go/bench/reference.h"
#include "go_net/samples.h"
#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::go {
namespace {

constexpr ModelFormat kBinary = {.is_text = false, .is_gzipped = false};
constexpr ModelFormat kText = {.is_text = true, .is_gzipped = false};
constexpr ModelFormat kFormats[] = {kBinary, kText, {false, true}, {true, true}};

::testing::AssertionResult refuses(const std::function<void()>& action,
                                   const std::vector<std::string>& words) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    for (const std::string& word : words) {
      if (message.find(word) == std::string::npos)
        return ::testing::AssertionFailure() << "'" << word << "' is not in: " << message;
    }
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "it was accepted";
}

/// `text` with the first `old` after `anchor` replaced.
std::string edited(std::string text, const std::string& anchor, const std::string& old,
                   const std::string& fresh) {
  return text.replace(text.find(old, text.find(anchor) + anchor.size()), old.size(), fresh);
}

class ModelFiles : public ::testing::Test {
 protected:
  std::string bytes_of(const Model& model, ModelFormat format) const {
    save_model(path_, model, format);
    return io::read_file(path_, 1 << 30);
  }

  Model load(const std::string& bytes) const {
    io::write_file(path_, bytes);
    return load_model(path_);
  }

  ::testing::AssertionResult is_refused(const std::string& bytes, std::vector<std::string> words) const {
    words.push_back(path_.string());
    return refuses([&] { load(bytes); }, words);
  }

  testing::TemporaryDirectory directory_;
  std::filesystem::path path_ = directory_ / "says-nothing-of-its-kind";
};

TEST_F(ModelFiles, KeepEveryBitInEveryFormat) {
  for (const Model& model : sample_models()) {
    for (const ModelFormat format : kFormats)
      EXPECT_TRUE(load(bytes_of(model, format)) == model) << model.header.name;
  }
}

TEST_F(ModelFiles, StillOpenWholeIfAnEarlierVersionWroteThem) {
  // Never make it again.
  constexpr const char* kStored = "tests/go_net/stored.bin";
  EXPECT_EQ(bytes_of(load_model(kStored), kBinary), io::read_file(kStored, 1 << 20));
}

TEST_F(ModelFiles, MayBeLargerThanEveryBuffer) {
  const Model model = synthetic_model({.channels = 700, .blocks = 1});
  EXPECT_TRUE(load(bytes_of(model, kBinary)) == model);
  const Model smaller = synthetic_model("b6c96");
  EXPECT_TRUE(load(bytes_of(smaller, {})) == smaller);
}

TEST_F(ModelFiles, MayComeFromAnyEditor) {
  const Model& model = sample_model("v17_unusual");
  std::string text = "\xef\xbb\xbf";
  for (const char letter : bytes_of(model, kText))
    text += letter == '\n' ? std::string(" \r\n") : std::string(1, letter);
  EXPECT_TRUE(load(text) == model);
  EXPECT_TRUE(load(text.substr(0, text.size() - 3)) == model);
}

TEST_F(ModelFiles, MayLeaveOutANormsScaleAndHoldTinyWeights) {
  Model model = sample_model("v9_narrow");
  auto& tip = std::get<BatchNorm>(model.trunk.tip);
  tip.scale = {1, 1, 1};
  tip.bias = {0, 0, 0};
  tip.mean = {0, 7, 7};
  std::string text = edited(bytes_of(model, kText), tip.name + "\n", "1\n1\n0 7", "0\n0\n1e-60 7");
  EXPECT_TRUE(load(edited(text, tip.name + "\n", "1 1 1\n0 0 0\n", "")) == model);
}

TEST_F(ModelFiles, MayGiveAnyLayerTheLongestName) {
  Model model = sample_model("v9_narrow");
  model.value.norm.name = model.value.hidden.matrix.name = std::string(256, 'n');
  const Model loaded = load(bytes_of(model, kBinary));
  EXPECT_TRUE(loaded == model);
  EXPECT_NO_THROW(check(loaded));
}

TEST_F(ModelFiles, AreRefusedIfCutAnywhere) {
  std::mt19937 random(1);
  for (const ModelFormat format : kFormats) {
    const std::string bytes = bytes_of(sample_model("v17_odd_heads"), format);
    // Plain text that is cut within its last number is still a model.
    const size_t longest = format.is_gzipped ? bytes.size() - 1
                           : format.is_text  ? bytes.rfind(' ')
                                             : bytes.size() - 2;
    EXPECT_TRUE(is_refused(bytes.substr(0, longest), {"layer '", "truncated"}));
    for (int i = 0; i < 25; ++i) {
      const size_t length = 1000 + random() % (longest - 1000);
      EXPECT_TRUE(is_refused(bytes.substr(0, length), {"layer '", "truncated"})) << length;
    }
    for (size_t length = 0; length < 200; length += 7)
      EXPECT_TRUE(is_refused(bytes.substr(0, length), {})) << length;
  }
}

TEST_F(ModelFiles, AreRefusedIfDamagedOrSomethingElse) {
  const Model& model = sample_model("v9_narrow");
  std::string gzipped = bytes_of(model, {});
  gzipped[gzipped.size() - 6] ^= 1;
  EXPECT_TRUE(is_refused(gzipped, {"gzip", "damaged"}));
  EXPECT_TRUE(is_refused(bytes_of(model, kText) + "0.5\n", {model.value.to_ownership.name, "more follows"}));
  EXPECT_TRUE(
      is_refused(edited(bytes_of(model, kBinary), "trunk", "@BIN@", "@BAD@"), {"linear1", "damaged"}));
  EXPECT_TRUE(is_refused("", {"empty"}));
  EXPECT_TRUE(is_refused("<!DOCTYPE html>\n<html>", {"not a KataGo model"}));
  EXPECT_TRUE(is_refused(std::string(1000, 'x'), {"not a KataGo model"}));
  EXPECT_THROW(load_model(directory_ / "absent"), FileError);
  EXPECT_THROW(load_model(directory_.path()), FileError);
}

TEST_F(ModelFiles, AreRefusedByNameIfUnsupportedOrInconsistent) {
  const Model& model = sample_model("v17_fixed_rotary");
  const std::string text = bytes_of(model, kText);
  const auto& attention = std::get<AttentionBlock>(model.trunk.blocks[0].layers);
  struct Edit {
    std::string layer;
    std::string old;
    std::string fresh;
    std::string reason;
  };
  const Edit edits[] = {{model.header.name, "17", "7", "version 7"},
                        {model.header.name, "17", "18", "version 18"},
                        {model.header.name, "30\n0", "30\n1", "metadata encoder"},
                        {"trunk", "4\n64", "4097\n64", "4096"},
                        {"trunk", "4\n64", "4\n16385", "16384"},
                        {"trunk", "4\n64", "4\n99999999999", "99999999999"},
                        {"trunk", "1\n0\n0", "1\n0\n5", "reserved"},
                        {"linear1", "3\n3", "7\n7", "7x7"},
                        {"linear1", "3\n3", "1\n3", "square"},
                        {"linear1", "64\n1\n1", "64\n2\n2", "dilation"},
                        {"linear1", "22\n64", "22\n63", "63 outputs"},
                        {"linear1", "22\n64", "-22\n64", "-22 inputs"},
                        {"linear2", "64\n", "64\nnan ", "not finite"},
                        {"linear2", "64\n", "64\n1e50 ", "not finite"},
                        {"linear2", "64\n", "64\n0,5 ", "0,5"},
                        {model.trunk.blocks[0].name, "32\n32", "130\n32", "128"},
                        {model.trunk.blocks[0].name, "32\n32", "32\n129", "128"},
                        {model.trunk.blocks[0].name, "32\n32", "31\n32", "pairs"},
                        {model.trunk.blocks[0].name, "2\n2", "3\n2", "share"},
                        {model.trunk.blocks[1].name, "96\n1", "96\n0", "without SwiGLU"},
                        {attention.norm.name, "1e-06", "0", "epsilon"},
                        {attention.key.name + ".rotary", "100", "-1", "theta"},
                        {std::get<RmsTip>(model.trunk.tip).norm.name, "0\n0", "0\n8", "groups"},
                        {model.policy.norm.name + ".activation", "SILU", "GELU", "ACTIVATION_GELU"},
                        {"policy_head", "2", "3", "policy channels"},
                        {model.policy.to_points.name, "1\n1", "3\n3", "1x1"},
                        {model.value.to_ownership.name, "1\n1", "3\n3", "1x1"}};
  for (const auto& [layer, old, fresh, reason] : edits)
    EXPECT_TRUE(is_refused(edited(text, layer + "\n", old, fresh), {"'" + layer + "'", reason})) << reason;
  EXPECT_TRUE(is_refused(edited(text, "trunk", "transformer_ffn", "dilated"), {"dilated_block"}));
}

TEST_F(ModelFiles, CannotClaimMoreThanTheyHold) {
  const std::string text = bytes_of(sample_model("v9_narrow"), kText);
  const std::string start = text.substr(0, text.find("ordinary_block"));
  const std::string norm = "n 3 1 0 0 0 0 0 1 1 1 a ";
  std::string wide_norm = "n 16384 1 0 0 ";
  for (int i = 0; i < 2 * 16384; ++i) wide_norm += "1 ";
  std::string wide = start + "nested_bottleneck_block b 1 " + norm + "down 1 1 3 16384 1 1 @BIN@";
  wide += std::string(sizeof(float) * 3 * 16384, '\0') + " ordinary_block b " + wide_norm + "a ";
  EXPECT_TRUE(is_refused(wide + "huge 5 5 16384 16384 1 1 @BIN@", {"'huge'", "limit"}));
  EXPECT_TRUE(is_refused(wide + "huge 3 3 16384 7000 1 1 @BIN@", {"'huge'", "truncated"}));

  std::string deep = start;
  for (int i = 0; i <= kMaxNesting; ++i)
    deep += "nested_bottleneck_block deep 1 " + norm + "down 1 1 3 3 1 1 0 0 0 0 0 0 0 0 0 ";
  EXPECT_TRUE(is_refused(deep, {"'deep'", "nested deeper"}));
  EXPECT_TRUE(is_refused(start + "nested_bottleneck_block many 4095 ", {"'many'", "4096 blocks"}));
}

TEST_F(ModelFiles, AreLeftAloneByABadModel) {
  const Model& good = sample_model("v17_grouped_queries");
  const std::string before = bytes_of(good, kBinary);
  const auto is_refused_after = [&](const std::function<void(Model&)>& change,
                                    const std::vector<std::string>& words) {
    Model model = good;
    change(model);
    return refuses([&] { save_model(path_, model); }, words);
  };
  const auto tip = [](Model & model) -> auto& { return std::get<BatchNorm>(model.trunk.tip); };
  const std::string tip_name = std::get<BatchNorm>(good.trunk.tip).name;
  EXPECT_TRUE(is_refused_after([&](Model& model) { tip(model).variance[3] = -1; }, {tip_name, "merged"}));
  EXPECT_TRUE(is_refused_after([&](Model& model) { tip(model).mean[3] = tip(model).scale[3] = 1e30F; },
                               {tip_name, "merged"}));
  EXPECT_TRUE(is_refused_after(
      [](Model& model) {
        auto& block = std::get<SwiGluBlock>(model.trunk.blocks[1].layers);
        block.norm.scale.back() = block.value.weights.back() = 1e30F;
      },
      {std::get<SwiGluBlock>(good.trunk.blocks[1].layers).value.name, "merged"}));
  EXPECT_TRUE(is_refused_after(
      [](Model& model) { model.trunk.stem.weights.back() = std::numeric_limits<float>::infinity(); },
      {"linear1", "not finite"}));
  EXPECT_TRUE(
      is_refused_after([](Model& model) { model.trunk.stem.weights.pop_back(); }, {"linear1", "weights"}));
  EXPECT_TRUE(is_refused_after([](Model& model) { model.header.name = "two words"; }, {"spaces"}));
  EXPECT_TRUE(is_refused_after([](Model& model) { model.header.version = 10; }, {"activation"}));
  EXPECT_TRUE(is_refused_after([](Model& model) { model.header.version = 14; }, {"hidden layer"}));
  EXPECT_EQ(io::read_file(path_, 1 << 30), before);
}

TEST(ModelFormats, FollowKataGosEndings) {
  for (const auto& [name, is_text, is_gzipped] : {std::tuple{"a.bin.gz", false, true},
                                                  {"a.txt.gz", true, true},
                                                  {"a.bin", false, false},
                                                  {"a.txt", true, false},
                                                  {"a.txt/b", false, true}}) {
    EXPECT_EQ(format_for(name).is_text, is_text) << name;
    EXPECT_EQ(format_for(name).is_gzipped, is_gzipped) << name;
  }
}

TEST(SyntheticModels, CostWhatThePublishedShapesDo) {
  for (const auto& [name, family, gflop, rounding] : {std::tuple{"b6c96", "convolutional", 0.72, 0.005},
                                                      {"b20c256", "convolutional", 16.84, 0.005},
                                                      {"b18c384nbt", "nested bottleneck", 18.87, 0.005},
                                                      {"b11c768", "nested transformer", 57.3, 0.05}}) {
    const ModelSummary summary = summarize(synthetic_model(name));
    EXPECT_EQ(summary.family, family);
    EXPECT_NEAR(summary.flops / 1e9, gflop, rounding) << name;
  }
}

TEST(SyntheticModels, FollowTheirSeedAndRefuseBadShapes) {
  EXPECT_TRUE(synthetic_model(ModelShape{}, 1) == synthetic_model(ModelShape{}, 1));
  EXPECT_FALSE(synthetic_model(ModelShape{}, 1) == synthetic_model(ModelShape{}, 2));
  EXPECT_TRUE(refuses([] { synthetic_model("b7c96"); }, {"b7c96", "b20c256"}));
  EXPECT_TRUE(refuses([] { synthetic_model({.channels = 8, .pooling_blocks = {1}}); }, {"channels"}));
  EXPECT_TRUE(refuses([] { synthetic_model({.version = 14, .tip = Tip::kPointRms}); }, {"RMS"}));
}

double deviation_of(std::span<const float> values) {
  const double mean = std::reduce(values.begin(), values.end()) / values.size();
  double squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / values.size());
}

TEST(SyntheticModels, KeepTheirSignalThroughTheirDepth) {
  for (const std::string& name : synthetic_names()) {
    // As deep as the real one, and narrow enough for the reference.
    ModelShape shape = synthetic_shape(name);
    shape.channels = shape.swiglu_channels = 48;
    shape.inner_channels = std::min(shape.inner_channels, 32);
    shape.pooled_channels = 8;
    if (shape.attention) shape.attention = {2, 2, 16, 16, Rotary::kLearned};
    const Model model = synthetic_model(shape);

    const Logits first = reference_logits(model, random_position(9, 9, 1));
    const Logits second = reference_logits(model, random_position(9, 9, 2));
    std::vector<float> change(81);
    std::transform(first.policy[0], first.policy[0] + 81, second.policy[0], change.begin(), std::minus());
    EXPECT_GT(deviation_of(change), 0.5) << name;
    EXPECT_LT(deviation_of({first.policy[0], 81}), 4) << name;
    EXPECT_LT(std::abs(first.outcomes[0]), 4) << name;
    EXPECT_GT(std::abs(first.outcomes[0] - second.outcomes[0]), 1e-3) << name;
  }
}

}  // namespace
}  // namespace warpfuse::go
