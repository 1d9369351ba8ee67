// The commands, in groups by subject, and what they work on.
#pragma once

#include <span>

#include "go/gtp/player.h"
#include "go/gtp/referee.h"
#include "go/gtp/reply.h"

namespace warpfuse::go::gtp {

struct Context {
  Context(Engine& shared_engine, Settings initial, Controller other_end, std::seed_seq& seed);

  /// Forgets the last game's clocks and outlook.
  void begin_game(GameRecord record);

  Engine& engine;
  Settings settings;
  Controller controller;
  GameRecord game;
  TimeControl time_control;
  std::array<Clock, 2> clocks;
  /// By player, in this game.
  std::array<bool, 2> has_generated_move{};
  Player player;
  Referee referee;
  bool has_quit = false;
};

struct Call {
  Context& context;
  Arguments& arguments;
  Reply& reply;
};

struct Command {
  std::string_view name;
  /// Returns the text of the reply, or what is left of it after Reply::open. Throws Error.
  std::string (*run)(const Call& call);
  /// For those that a server sends on the opponent's turn.
  bool keeps_pondering = false;
};

inline constexpr bool kKeepsPondering = true;

/// The board, its stones and its records.
std::span<const Command> game_commands();
/// Rules, clocks and parameters.
std::span<const Command> setting_commands();
/// Those that ask the network.
std::span<const Command> search_commands();

}  // namespace warpfuse::go::gtp
