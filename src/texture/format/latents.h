// A file's last part: the tables of either rate, and then the payload.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "texture/format/entropy_model.h"

namespace warpfuse::texture {

struct Latents {
  /// Only at a variable rate, as is the next.
  std::optional<EntropyModel> model;
  std::vector<uint64_t> tile_starts;
  FixedLayout fixed;
  /// Padded as Codes needs.
  std::vector<uint32_t> words;
  int64_t payload_bytes = 0;
};

Latents read_latents(BitReader& bits, const Geometry& geometry, Shape shape);

struct PackedLatents {
  BitWriter tables;
  BitWriter payload;

  int64_t bits() const { return tables.size() + payload.size(); }
};

/// What training arrives at.
struct RoundedLatents {
  const Geometry& geometry;
  Shape shape;
  /// As code_of() gives them, laid out as Shape says.
  std::span<const int16_t> codes;
};

PackedLatents pack_fixed(const RoundedLatents& latents, std::span<const int> widths, int threads);
BitWriter fixed_tables(std::span<const int> widths);
int64_t fixed_table_bits(Shape shape);

/// `classes` has one for each cell. `model` has states for every symbol that they and the codes need.
PackedLatents pack_variable(const RoundedLatents& latents, std::span<const unsigned char> classes,
                            const EntropyModel& model, int threads);
/// Its first state and, about, its length.
inline constexpr int kTileOverheadBits = kStateBits + 10;

}  // namespace warpfuse::texture
