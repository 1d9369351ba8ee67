#include "go/net/cpu/roster.h"

namespace warpfuse::go {

Roster::Roster(int64_t groups, int workspaces, int largest_team)
    : groups_(groups), largest_team_(largest_team), workspaces_(workspaces) {}

std::optional<Roster::Seat> Roster::join() {
  const std::scoped_lock lock(mutex_);
  Occupancy* emptiest = nullptr;
  for (Occupancy& place : workspaces_) {
    const bool has_room = place.members == 0 ? started_ < groups_ : place.members < largest_team_;
    if (has_room && (emptiest == nullptr || place.members < emptiest->members)) emptiest = &place;
  }
  if (emptiest == nullptr) return std::nullopt;
  if (emptiest->members++ == 0) emptiest->group = started_++;
  return Seat{emptiest->group, static_cast<int>(emptiest - workspaces_.data())};
}

void Roster::leave(Seat seat) {
  const std::scoped_lock lock(mutex_);
  Occupancy& place = workspaces_[seat.workspace];
  if (place.group == seat.group) place.members = 0;
}

}  // namespace warpfuse::go
