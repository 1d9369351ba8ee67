// What model files call things, and how a name is looked up: in any letter case, and with the nearest on a
// miss.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/edit_distance.h"
#include "base/letter_case.h"
#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

// Each in the order of its enumeration
inline constexpr auto kLayerTypeNames = std::to_array<std::string_view>(
    {"SuperLayer",   "InputLayer",  "TargetLayer",   "CompareLayer", "CTLayer",      "PulvinarLayer",
     "PTMaintLayer", "PTPredLayer", "VSMatrixLayer", "VSPatchLayer", "VSGatedLayer", "STNLayer",
     "GPLayer",      "BGThalLayer", "BLALayer",      "CeMLayer",     "LHbLayer",     "DrivesLayer",
     "UrgencyLayer", "USLayer",     "PVLayer",       "LDTLayer",     "VTALayer"});
inline constexpr auto kPathTypeNames =
    std::to_array<std::string_view>({"ForwardPath", "BackPath", "LateralPath", "InhibPath", "CTCtxtPath",
                                     "BLAPath", "VSPatchPath", "VSMatrixPath"});
inline constexpr auto kInletNames =
    std::to_array<std::string_view>({"ExcitatoryG", "InhibitoryG", "ModulatoryG", "MaintG", "ContextG"});
inline constexpr auto kReceptorNames =
    std::to_array<std::string_view>({"NoDAMod", "D1Mod", "D2Mod", "D1AbsMod"});
inline constexpr auto kValenceNames = std::to_array<std::string_view>({"Positive", "Negative", "Cost"});
inline constexpr auto kConnectionPatternNames = std::to_array<std::string_view>(
    {"Full", "OneToOne", "PoolOneToOne", "PoolTile", "UniformRand", "BLANovelPath", "Listed"});

inline constexpr auto kTaskNames = std::to_array<std::string_view>({"patterns", "fsa", "go_no_go", "maze"});

inline std::string_view name_of(LayerType type) { return kLayerTypeNames.at(static_cast<size_t>(type)); }
inline std::string_view name_of(PathType type) { return kPathTypeNames.at(static_cast<size_t>(type)); }
inline std::string_view name_of(ConnectionPattern::Kind kind) {
  return kConnectionPatternNames.at(static_cast<size_t>(kind));
}

std::optional<int> position_of(std::string_view name, std::span<const std::string_view> names);
/// A user's text for a message: in quotes, short, and without control codes.
std::string in_quotes(std::string_view text);

/// "Input" is as good as "InputLayer", and "Back" as "BackPath". These throw ConfigError for any that is
/// unknown or unsupported.
LayerType layer_type_named(std::string_view name);
PathType path_type_named(std::string_view name);

/// "#Name" is only a name and ".Class" only a class or a type; a bare word is any of them.
bool selects(std::string_view selector, const Layer& layer);
bool selects(std::string_view selector, const Path& path, std::string_view path_name);

}  // namespace warpfuse::spike
