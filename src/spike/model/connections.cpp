#include "spike/model/connections.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "spike/model/random.h"

namespace warpfuse::spike {
namespace {

using PatternKind = ConnectionPattern::Kind;

/// A layer without pools is one pool.
struct PoolGrid {
  explicit PoolGrid(const Layer& layer)
      : has_pools(layer.pools() > 0),
        extent{has_pools ? layer.shape[0] : 1, has_pools ? layer.shape[1] : 1},
        pools(extent[0] * extent[1]),
        units(layer.units()),
        pool_units(units / pools) {}

  bool has_pools;
  std::array<int, 2> extent;
  int pools;
  int units;
  int pool_units;
};

/// Equal runs of consecutive senders, each connected in full to its run of receivers.
struct Pairing {
  int64_t count = 0;
  int64_t first_sender = 0;
  int64_t first_receiver = 0;
  int senders = 1;
  int receivers = 1;
  /// Every pair has the same senders.
  bool shares_senders = false;
};

/// A pattern from one layer to another; a reciprocal one has them swapped.
class Wiring {
 public:
  Wiring(const Model& model, const Path& path)
      : pattern_(path.pattern),
        is_mirrored_(pattern_.is_reciprocal && (pattern_.kind == PatternKind::kPoolTile ||
                                                pattern_.kind == PatternKind::kUniformRandom)),
        from_(model.layers[is_mirrored_ ? path.receiver : path.sender]),
        to_(model.layers[is_mirrored_ ? path.sender : path.receiver]),
        skips_self_(path.sender == path.receiver && !pattern_.connects_self) {}

  int64_t count() const {
    switch (pattern_.kind) {
      case PatternKind::kFull: return int64_t{candidates()} * to_.units;
      case PatternKind::kUniformRandom: return int64_t{random_senders()} * to_.units;
      case PatternKind::kPoolTile: return tiled_lines(0) * tiled_lines(1) * from_.pool_units * to_.pool_units;
      case PatternKind::kListed:
        return std::accumulate(pattern_.senders.begin(), pattern_.senders.end(), int64_t{0},
                               [](int64_t sum, const auto& senders) { return sum + std::ssize(senders); });
      default: {
        const Pairing pairs = pairing();
        return pairs.count * pairs.senders * pairs.receivers;
      }
    }
  }

  PathWeights connect() && {
    result_.senders.reserve(count());
    result_.first_synapses.reserve(to_.units + 1);
    result_.first_synapses.push_back(0);
    switch (pattern_.kind) {
      case PatternKind::kFull: connect_all(); break;
      case PatternKind::kUniformRandom: connect_at_random(); break;
      case PatternKind::kPoolTile: connect_tiles(); break;
      case PatternKind::kListed: connect_listed(); break;
      default: connect_pairs();
    }
    return is_mirrored_ ? mirrored() : std::move(result_);
  }

 private:
  int candidates() const { return from_.units - (skips_self_ ? 1 : 0); }
  int random_senders() const { return static_cast<int>(std::lround(double{pattern_.share} * candidates())); }

  Pairing pairs_of(int senders, int receivers) const {
    const int fitting = std::min(from_.units / senders - pattern_.first_sender,
                                 to_.units / receivers - pattern_.first_receiver);
    return {limited(fitting), int64_t{pattern_.first_sender} * senders,
            int64_t{pattern_.first_receiver} * receivers, senders, receivers};
  }

  int limited(int fitting) const {
    return std::clamp(fitting, 0, pattern_.count > 0 ? pattern_.count : kMaxNeurons);
  }

  Pairing pairing() const {
    if (pattern_.kind == PatternKind::kBlaNovel)
      return {1, from_.pool_units, 0, from_.units - from_.pool_units, to_.pool_units};
    if (pattern_.kind == PatternKind::kOneToOne || (!from_.has_pools && !to_.has_pools))
      return pairs_of(1, 1);
    if (from_.has_pools && to_.has_pools) return pairs_of(from_.pool_units, to_.pool_units);
    // The layer without pools has either a unit for each pool of the other, or all its units for every one.
    if (to_.has_pools) {
      if (from_.units == to_.pools) return pairs_of(1, to_.pool_units);
      return {limited(to_.pools - pattern_.first_receiver),
              0,
              int64_t{pattern_.first_receiver} * to_.pool_units,
              from_.units,
              to_.pool_units,
              true};
    }
    if (to_.units == from_.pools) return pairs_of(from_.pool_units, 1);
    return {1, int64_t{pattern_.first_sender} * from_.pool_units, 0,
            limited(from_.pools - pattern_.first_sender) * from_.pool_units, to_.units};
  }

  /// The rows or columns of sending pools under a receiving one: at most two ascending runs, as [begin, end).
  std::array<std::array<int, 2>, 2> tile(int axis, int line) const {
    const int64_t extent = from_.extent[axis];
    const int64_t begin = pattern_.start[axis] + int64_t{line} * pattern_.skip[axis];
    const auto clipped = [&](int64_t position) {
      return static_cast<int>(std::clamp<int64_t>(position, 0, extent));
    };
    if (!pattern_.wraps) return {{{0, 0}, {clipped(begin), clipped(begin + pattern_.size[axis])}}};
    const int64_t first = (begin % extent + extent) % extent;
    const int64_t end = first + std::min<int64_t>(pattern_.size[axis], extent);
    return {{{0, clipped(end - extent)}, {clipped(first), clipped(end)}}};
  }

  int64_t tiled_lines(int axis) const {
    int64_t lines = 0;
    for (int line = 0; line < to_.extent[axis]; ++line)
      for (const auto& [begin, end] : tile(axis, line)) lines += end - begin;
    return lines;
  }

  void add_senders(int64_t begin, int64_t end) {
    std::vector<int32_t>& senders = result_.senders;
    senders.resize(senders.size() + (end - begin));
    std::iota(senders.end() - (end - begin), senders.end(), static_cast<int32_t>(begin));
  }

  void end_receiver() { result_.first_synapses.push_back(std::ssize(result_.senders)); }

  void connect_all() {
    for (int receiver = 0; receiver < to_.units; ++receiver) {
      if (skips_self_) add_senders(0, receiver);
      add_senders(skips_self_ ? receiver + 1 : 0, from_.units);
      end_receiver();
    }
  }

  void connect_pairs() {
    const Pairing pairs = pairing();
    for (int receiver = 0; receiver < to_.units; ++receiver) {
      const int64_t pair = (receiver - pairs.first_receiver) / pairs.receivers;
      const int64_t first = pairs.first_sender + (pairs.shares_senders ? 0 : pair * pairs.senders);
      if (receiver >= pairs.first_receiver && pair < pairs.count) add_senders(first, first + pairs.senders);
      end_receiver();
    }
  }

  void connect_tiles() {
    for (int receiver = 0; receiver < to_.units; ++receiver) {
      const int pool = receiver / to_.pool_units;
      const auto columns = tile(1, pool % to_.extent[1]);
      const bool has_columns = columns[1][0] < columns[1][1];
      for (const auto& [first_row, end_row] : tile(0, pool / to_.extent[1])) {
        for (int64_t row = first_row; has_columns && row < end_row; ++row) {
          for (const auto& [begin, end] : columns)
            add_senders((row * from_.extent[1] + begin) * from_.pool_units,
                        (row * from_.extent[1] + end) * from_.pool_units);
        }
      }
      end_receiver();
    }
  }

  void connect_at_random() {
    PortableRandom random(pattern_.seed, 0);
    std::vector<int32_t> order(candidates());
    std::iota(order.begin(), order.end(), 0);
    const std::span<int32_t> chosen(order.data(), random_senders());
    for (int receiver = 0; receiver < to_.units; ++receiver) {
      random.shuffle(std::span(order), chosen.size());
      std::ranges::sort(chosen);
      for (const int32_t sender : chosen)
        result_.senders.push_back(skips_self_ && sender >= receiver ? sender + 1 : sender);
      end_receiver();
    }
  }

  void connect_listed() {
    for (const std::vector<int32_t>& senders : pattern_.senders) {
      result_.senders.insert(result_.senders.end(), senders.begin(), senders.end());
      end_receiver();
    }
  }

  PathWeights mirrored() const {
    PathWeights mirror = {.first_synapses = std::vector<int64_t>(from_.units + 1),
                          .senders = std::vector<int32_t>(result_.senders.size())};
    for (const int32_t sender : result_.senders) ++mirror.first_synapses[sender + 1];
    std::partial_sum(mirror.first_synapses.begin(), mirror.first_synapses.end(),
                     mirror.first_synapses.begin());
    std::vector<int64_t> next = mirror.first_synapses;
    for (int receiver = 0; receiver < to_.units; ++receiver) {
      for (int64_t i = result_.first_synapses[receiver]; i < result_.first_synapses[receiver + 1]; ++i)
        mirror.senders[next[result_.senders[i]]++] = receiver;
    }
    return mirror;
  }

  const ConnectionPattern& pattern_;
  bool is_mirrored_;
  PoolGrid from_;
  PoolGrid to_;
  bool skips_self_;
  PathWeights result_;
};

}  // namespace

int64_t count_synapses(const Model& model, const Path& path) { return Wiring(model, path).count(); }

int64_t count_synapses(const Model& model) {
  int64_t synapses = 0;
  for (const Path& path : model.paths) synapses += count_synapses(model, path);
  return synapses;
}

int count_neurons(const Model& model) {
  int neurons = 0;
  for (const Layer& layer : model.layers) neurons += layer.units();
  return neurons;
}

PathWeights connect(const Model& model, const Path& path) { return Wiring(model, path).connect(); }

}  // namespace warpfuse::spike
