// Where each input lies in Features. "Own" is the player to move.
#pragma once

namespace warpfuse::go {

namespace plane {
inline constexpr int kOnBoard = 0;
inline constexpr int kOwnStone = 1;
inline constexpr int kOtherStone = 2;
/// Then two, and three.
inline constexpr int kOneLiberty = 3;
inline constexpr int kKoBan = 6;
/// The next plane is always empty.
inline constexpr int kRecaptureBlock = 7;
/// Then the four moves before it.
inline constexpr int kLastMove = 9;
/// Then the same one and two moves ago.
inline constexpr int kLadder = 14;
inline constexpr int kLadderStart = 17;
inline constexpr int kOwnArea = 18;
inline constexpr int kOtherArea = 19;
inline constexpr int kOwnCleanupStone = 20;
inline constexpr int kOtherCleanupStone = 21;
}  // namespace plane

namespace global {
/// Then the four moves before it.
inline constexpr int kLastMoveIsPass = 0;
inline constexpr int kKomi = 5;
inline constexpr int kSuperko = 6;
inline constexpr int kSuperkoKind = 7;
inline constexpr int kSuicide = 8;
inline constexpr int kTerritory = 9;
inline constexpr int kSekiTax = 10;
inline constexpr int kGroupTax = 11;
inline constexpr int kCleanup = 12;
inline constexpr int kSecondCleanup = 13;
inline constexpr int kPassEndsPhase = 14;
inline constexpr int kHasAdvantage = 15;
inline constexpr int kAdvantage = 16;
inline constexpr int kButton = 17;
inline constexpr int kKomiParity = 18;
}  // namespace global

}  // namespace warpfuse::go
