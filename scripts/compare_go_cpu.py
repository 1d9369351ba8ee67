"""Times KataGo's Eigen back end and warpfuse in turns, on one network and the same cores. Linux only.

Both answer the same queries with one evaluation each. KataGo also runs its own benchmark. Each is tried with
several numbers of threads that feed it, which sets its batch size, and KataGo keeps the fastest of them all.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

SIDE = 19
COLUMNS = "ABCDEFGHJKLMNOPQRST"
MOVES = 80
# KataGo's Eigen back end takes at most two positions at a time; more feeders only keep its queue full.
FEEDERS_PER_CORE = (1, 2, 4)

Timer = Callable[[], float]


def query_lines(count: int) -> str:
    """Random games. Every third column stays empty, so no stone lacks a liberty and all moves are legal."""
    points = [f"{COLUMNS[x]}{y + 1}" for x in range(SIDE) if x % 3 != 0 for y in range(SIDE)]
    generator = random.Random(1)
    lines = []
    for number in range(count):
        moves = [["BW"[turn % 2], point] for turn, point in enumerate(generator.sample(points, MOVES))]
        board = {"rules": "chinese", "komi": 7.5, "boardXSize": SIDE, "boardYSize": SIDE}
        lines.append(json.dumps({"id": str(number), "moves": moves, **board}) + "\n")
    return "".join(lines)


def answers_per_second(command: list[str], warm_up: int, timed: int) -> float:
    """The clock starts at the last answer of the warm-up, so that loading is left out."""
    with tempfile.TemporaryFile("w+") as queries, tempfile.TemporaryFile("w+") as log:
        queries.write(query_lines(warm_up + timed))
        queries.seek(0)
        with subprocess.Popen(
            command, stdin=queries, stdout=subprocess.PIPE, stderr=log, text=True
        ) as engine:
            answers = [(time.perf_counter(), line) for line in engine.stdout or ()]
        errors = [line for _, line in answers if '"error"' in line]
        if engine.returncode != 0 or errors or len(answers) != warm_up + timed:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{errors[0] if errors else log.read()}")
    return timed / (answers[-1][0] - answers[warm_up - 1][0])


def katago_benchmark_rate(command: list[str]) -> float:
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    rates = re.findall(r"nnEvals/s = ([\d.]+)", run.stdout)
    if run.returncode != 0 or not rates:
        sys.exit(f"{' '.join(command)} failed:\n{run.stdout}{run.stderr}")
    return float(rates[-1])


def katago_timers(options: argparse.Namespace, folder: Path) -> dict[str, Timer]:
    def command(mode: str, feeders: int, **settings: object) -> list[str]:
        config = folder / f"{mode}{feeders}.cfg"
        config.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()), encoding="utf-8")
        return [options.katago, mode, "-model", options.model, "-config", str(config)]

    timers: dict[str, Timer] = {}
    for feeders in (options.threads * factor for factor in FEEDERS_PER_CORE):
        analysis = command(
            "analysis",
            feeders,
            maxVisits=1,
            numAnalysisThreads=feeders,
            numSearchThreadsPerAnalysisThread=1,
            numEigenThreadsPerModel=options.threads,
            nnMaxBatchSize=feeders,
            nnCacheSizePowerOfTwo=16,
        )
        timers[f"katago analysis, {feeders} threads"] = partial(
            answers_per_second, analysis, 2 * options.threads, options.positions
        )
        benchmark = command("benchmark", feeders, rules="chinese", numSearchThreads=feeders)
        searches = ["-threads", str(feeders), "-numpositions", "1", "-visits", str(options.positions)]
        timers[f"katago benchmark, {feeders} threads"] = partial(katago_benchmark_rate, benchmark + searches)
    return timers


def warpfuse_timers(options: argparse.Namespace) -> dict[str, Timer]:
    command = [options.warpfuse, "go", "evaluate", "--model", options.model, "--device", "cpu"]
    return {
        f"warpfuse, batch {batch}": partial(
            answers_per_second,
            [*command, "--threads", str(options.threads), "--batch", str(batch)],
            batch,
            -(-options.positions // batch) * batch,
        )
        for batch in (1, 8 * options.threads)
    }


def measure(name: str, timer: Timer) -> float:
    rate = timer()
    print(f"{name}: {rate:.2f}", file=sys.stderr)
    return rate


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("katago", help="an Eigen build of KataGo")
    parser.add_argument("model", help="a network file")
    parser.add_argument("warpfuse", help="the warpfuse command")
    parser.add_argument("--threads", type=int, default=1, help="cores that both may use (default: 1)")
    parser.add_argument("--positions", type=int, default=400, help="evaluations to time (default: 400)")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each takes (default: 5)")
    options = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    if not 1 <= options.threads <= cores:
        parser.error(f"--threads must be from 1 to {cores}")
    if options.positions < 2 or options.rounds < 1:
        parser.error("--positions must be at least 2, and --rounds at least 1")
    return options


def main() -> None:
    options = parse_options()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    subprocess.run([options.katago, "version"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        candidates = katago_timers(options, Path(folder))
        peer = max(candidates, key=lambda name: measure(name, candidates[name]))
        timers = {peer: candidates[peer], **warpfuse_timers(options)}
        rates: dict[str, list[float]] = {name: [] for name in timers}
        for _ in range(options.rounds):
            for name, timer in timers.items():
                rates[name].append(measure(name, timer))

    print(f"Evaluations a second on {options.threads} cores: median (lowest to highest), and ratio to KataGo")
    for name, values in rates.items():
        median = statistics.median(values)
        ratio = median / statistics.median(rates[peer])
        print(f"{name:32}{median:9.2f} ({min(values):.2f} to {max(values):.2f}) {ratio:.2f}x")


if __name__ == "__main__":
    main()
