// Which cell of a pattern table's rows belongs to which unit.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

struct PatternHeader {
  struct Source {
    int layer = 0;
    /// The cell of each unit, or just one that holds them all.
    std::vector<size_t> cells;
  };

  /// Throws ShapeError, which starts with `place` and names the column or the layer.
  PatternHeader(std::span<const std::string> headings, const Model& model, const std::string& place);

  /// In the model's order.
  std::vector<Source> sources;
  std::optional<size_t> name_cell;
};

/// Such as "Input", "input_3" or "%Input[2:0,1]".
bool names_a_layer(std::string_view heading, const Model& model);

}  // namespace warpfuse::spike
