"""Plays two GTP engines against each other, and prints the first one's score with a 95% interval.

    python3 scripts/go_match.py --results match.jsonl "warpfuse go gtp -model M" "gnugo --mode gtp"

Each seeded opening is played twice, with colours swapped. Games are appended to the results file, and the
same command plays those that are missing. A game that is played out is scored by --referee, or else by the
players, and is void if they disagree on the winner. A move that another engine refuses loses.
"""

import argparse
import json
import math
import queue
import random
import shlex
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from time import monotonic
from typing import Self

COLUMNS = "ABCDEFGHJKLMNOPQRST"
OPPONENT = {"B": "W", "W": "B"}
Z_95 = 1.96


@dataclass(frozen=True)
class Terms:
    """What must stay the same when a match is resumed."""

    first: str
    second: str
    referee: str | None
    size: int
    komi: float
    opening_moves: int
    seed: int
    setup: list[str]


@dataclass
class Game:
    """The first engine has Black in the games with even numbers. A void game has no `points`."""

    number: int
    points: float | None
    result: str
    moves: list[str]
    seconds: list[float]


class MatchError(Exception):
    pass


class RefusalError(MatchError):
    pass


class Engine:
    def __init__(self, command: str, timeout: float) -> None:
        self.command = command
        self.timeout = timeout
        self.log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log, text=True
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError, subprocess.TimeoutExpired):
            self.process.communicate("quit\n", timeout=5)
        self.process.kill()
        self.process.wait()
        self.log.close()

    def ask(self, request: str) -> str:
        assert self.process.stdin and self.process.stdout
        watchdog = threading.Timer(self.timeout, self.process.kill)
        watchdog.start()
        reply = ""
        try:
            with suppress(BrokenPipeError):
                print(request, file=self.process.stdin, flush=True)
            for line in self.process.stdout:
                if reply and not line.strip():
                    break
                if reply or line.startswith(("=", "?")):
                    reply += line
        finally:
            watchdog.cancel()
        if not reply:
            self.log.seek(0)
            raise MatchError(
                f"'{self.command}' ended or timed out on '{request}':\n{self.log.read()[-2000:]}"
            )
        if reply.startswith("?"):
            raise RefusalError(f"'{self.command}' refused '{request}': {reply[1:].strip()}")
        return reply[1:].strip()


def opening(terms: Terms, pair: int) -> list[str]:
    """Stones off the two outer lines, if the board has room. None touches another, so all are legal."""
    chance = random.Random(f"{terms.seed}/{pair}")
    margin = 2 if terms.size >= 9 else 0
    free = [(x, y) for x in range(margin, terms.size - margin) for y in range(margin, terms.size - margin)]
    moves: list[str] = []
    while free and len(moves) < terms.opening_moves:
        x, y = chance.choice(free)
        free = [(u, v) for u, v in free if abs(u - x) + abs(v - y) > 1]
        moves.append(f"{COLUMNS[x]}{y + 1}")
    return moves


def winner_of(score: str) -> str:
    """B, W, or 0 for a draw."""
    return score[0].upper() if score[:2].upper() in ("B+", "W+") else "0"


def play(terms: Terms, number: int, players: list[Engine], referee: Engine | None) -> Game:
    everyone = [*players, referee] if referee else players
    seat = {"B": number % 2, "W": 1 - number % 2}
    moves = opening(terms, number // 2)
    seconds = [0.0, 0.0]

    def ended(winner: str | None, result: str) -> Game:
        points = None if winner is None else 0.5 if winner == "0" else float(seat[winner] == 0)
        return Game(number, points, result, moves, [round(each, 2) for each in seconds])

    start = [f"boardsize {terms.size}", "clear_board", f"komi {terms.komi}"]
    stones = [f"play {'BW'[turn % 2]} {move}" for turn, move in enumerate(moves)]
    for engine in everyone:
        for request in start + (terms.setup if engine in players else []) + stones:
            engine.ask(request)

    while moves[-2:] != ["PASS", "PASS"] and len(moves) < 4 * terms.size**2:
        colour = "BW"[len(moves) % 2]
        mover = players[seat[colour]]
        started = monotonic()
        move = mover.ask(f"genmove {colour}").upper()
        seconds[seat[colour]] += monotonic() - started
        if move == "RESIGN":
            return ended(OPPONENT[colour], f"{OPPONENT[colour]}+Resign")
        moves.append(move)
        try:
            for engine in everyone:
                if engine is not mover:
                    engine.ask(f"play {colour} {move}")
        except RefusalError as refusal:
            return ended(OPPONENT[colour], f"{OPPONENT[colour]}+Forfeit: {refusal}")

    scores = [judge.ask("final_score") for judge in ([referee] if referee else players)]
    winners = set(map(winner_of, scores))
    return ended(winners.pop() if len(winners) == 1 else None, " / ".join(scores))


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    pull = Z_95**2 / count
    radius = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0, (share + pull / 2 - radius) / (1 + pull)), (share + pull / 2 + radius) / (1 + pull)


def summary(games: list[Game]) -> str:
    """Games count as independent, so openings that favour a colour make the interval err on the wide side."""
    tally = Counter(game.points for game in games)
    counts = f"{tally[1]} won, {tally[0]} lost, {tally[0.5]} drawn, {tally[None]} void"
    scored = len(games) - tally[None]
    if scored == 0:
        return f"First engine: {counts}"
    share = (tally[1] + tally[0.5] / 2) / scored
    low, high = wilson_interval(share, scored)
    first, second = (sum(game.seconds[seat] for game in games) for seat in (0, 1))
    return (
        f"First engine: {share:.1%} (95% interval {low:.1%} to {high:.1%}); {counts}; "
        f"thought for {first:.0f} s against {second:.0f} s"
    )


def resume(path: Path, terms: Terms) -> list[Game]:
    """The first line has the terms, and each of the others a game."""
    text = path.read_text() if path.exists() else ""
    if not text:
        path.write_text(json.dumps(asdict(terms)) + "\n")
        return []
    header, *lines = text.split("\n")
    if header != json.dumps(asdict(terms)):
        raise MatchError(f"{path} holds another match; give a new file, or the same terms: {header[:2000]}")
    if lines and (unfinished := lines.pop()):
        path.write_text(text.removesuffix(unfinished))
    return [Game(**json.loads(line)) for line in lines]


class Match:
    def __init__(self, terms: Terms, results: Path, timeout: float) -> None:
        self.terms = terms
        self.results = results
        self.timeout = timeout
        self.games = resume(results, terms)
        self.lock = threading.Lock()
        self.stopped = threading.Event()
        self.unplayed: queue.SimpleQueue[int] = queue.SimpleQueue()

    def run(self, games: int, parallel: int) -> None:
        for number in sorted(set(range(games)) - {game.number for game in self.games}):
            self.unplayed.put(number)
        with ThreadPoolExecutor(parallel) as pool:
            try:
                for table in [pool.submit(self.host) for _ in range(min(parallel, self.unplayed.qsize()))]:
                    table.result()
            finally:
                self.stopped.set()

    def host(self) -> None:
        """Plays one game after another, with engines of its own."""
        terms = self.terms
        with ExitStack() as stack, suppress(queue.Empty):
            stack.push(lambda failure, *_: self.stopped.set() if failure else None)
            players = [
                stack.enter_context(Engine(each, self.timeout)) for each in (terms.first, terms.second)
            ]
            referee = stack.enter_context(Engine(terms.referee, self.timeout)) if terms.referee else None
            while not self.stopped.is_set():
                self.record(play(terms, self.unplayed.get_nowait(), players, referee))

    def record(self, game: Game) -> None:
        with self.lock, self.results.open("a") as file:
            print(json.dumps(asdict(game)), file=file)
            self.games.append(game)
            print(f"Game {game.number}: {game.result}. {summary(self.games)}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("first", help="the command line of the engine whose score is printed")
    parser.add_argument("second", help="that of its opponent")
    parser.add_argument("--results", type=Path, required=True, help="a file of JSON lines")
    parser.add_argument("--games", type=int, default=100, help="in all (default: 100)")
    parser.add_argument("--parallel", type=int, default=1, help="games at once (default: 1)")
    parser.add_argument("--referee", help="the command line of a GTP engine that scores the games")
    parser.add_argument("--size", type=int, default=9, choices=range(2, 20), metavar="N", help="(default: 9)")
    parser.add_argument("--komi", type=float, default=7, help="(default: 7)")
    parser.add_argument("--opening-moves", type=int, default=4, help="random stones (default: 4)")
    parser.add_argument("--seed", type=int, default=1, help="of the openings (default: 1)")
    parser.add_argument(
        "--setup", action="append", default=[], help="a GTP command for both players before each game"
    )
    parser.add_argument("--timeout", type=float, default=300, help="seconds for a reply (default: 300)")
    flags = parser.parse_args()
    if flags.games < 1 or flags.parallel < 1:
        parser.error("--games and --parallel must be positive")

    terms = Terms(**{name: getattr(flags, name) for name in Terms.__annotations__})
    try:
        match = Match(terms, flags.results, flags.timeout)
        match.run(flags.games, flags.parallel)
    except (MatchError, OSError) as error:
        sys.exit(f"go_match: {error}")
    print(summary(match.games))


if __name__ == "__main__":
    main()
