"""Times the modules as PyTorch programs call them: python -m warpfuse.torch.bench [PATTERN...] --json FILE"""

import argparse
import fnmatch
import itertools
import sys
from pathlib import Path

import torch

from warpfuse import measure
from warpfuse.torch._workloads import BENCHMARKS, Benchmark


def _run(benchmark: Benchmark) -> measure.Result:
    torch.manual_seed(1)
    with torch.autograd.set_multithreading_enabled(benchmark.is_threaded):
        workload, calls = benchmark.prepare(), itertools.count()
        options: measure.Options = (
            {"clock": "host"}
            if benchmark.times_host
            else {"work": benchmark.batch / 1e6, "unit": "Msamples/s"}
        )
        options["verify"] = lambda _: workload.verify()
        return measure.time(lambda: workload.run(next(calls)), benchmark.name, **options)


def _tag(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"takes KEY=VALUE, not '{text}'")
    return key, value


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m warpfuse.torch.bench", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="shell-style patterns of names")
    parser.add_argument("--list", action="store_true", help="print the names, and run nothing")
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="write the results as `warpfuse bench` does, or as a .csv"
    )
    parser.add_argument(
        "--tag", type=_tag, action="append", default=[], metavar="KEY=VALUE", help="to keep with the results"
    )
    options = parser.parse_args()
    chosen = [each for each in BENCHMARKS if any(fnmatch.fnmatchcase(each.name, p) for p in options.patterns)]
    if not chosen:
        parser.error("no benchmark matches; --list prints their names")
    if options.list:
        print(*(each.name for each in chosen), sep="\n")
        return
    if options.json and not options.json.parent.is_dir():
        parser.error(f"there is no folder {options.json.parent}")
    if not torch.cuda.is_available():
        sys.exit(
            "These benchmarks need a GPU, and PyTorch sees none. `warpfuse bench '*/cpu'` times the CPU."
        )

    results: list[measure.Result] = []
    for benchmark in chosen:
        print(f"[{len(results) + 1}/{len(chosen)}] {benchmark.name}", file=sys.stderr)
        results.append(_run(benchmark))
    print(measure.table(results))
    if options.json:
        measure.save(options.json, results, dict(options.tag))
    if not all(result.verified for result in results):
        sys.exit("Some benchmarks gave wrong results.")


if __name__ == "__main__":
    main()
