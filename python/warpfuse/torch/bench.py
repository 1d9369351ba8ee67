"""Times the modules as PyTorch programs call them: python -m warpfuse.torch.bench [PATTERN...] --json FILE"""

import argparse
import fnmatch
import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import warpfuse
from warpfuse.torch._workloads import BENCHMARKS, Benchmark

_WARM_UP_SECONDS = 0.1
_GROUP_SECONDS = 0.005
_GROUPS = 21
_LEFT_OUT = 5  # from each end of that many, for a 95% interval of their median
_HOST_GROUP = 100  # too few calls to fill the GPU's queue, which would make the host wait


def _time(run: Callable[[int], object], calls: int, waits: bool) -> float:
    """The seconds for each call, until all are done or, without `waits`, queued."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for call in range(calls):
        run(call)
    if waits:
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def measure(benchmark: Benchmark) -> dict[str, Any]:
    torch.manual_seed(1)
    workload = benchmark.prepare()
    first_call = _time(workload.run, 1, waits=True)
    end = time.perf_counter() + _WARM_UP_SECONDS
    while True:
        estimate = _time(workload.run, 10, waits=True)
        if time.perf_counter() > end:
            break
    calls = _HOST_GROUP if benchmark.times_host else math.ceil(_GROUP_SECONDS / estimate)
    seconds = [_time(workload.run, calls, waits=not benchmark.times_host) for _ in range(_GROUPS)]

    checks = workload.verify()
    verified = all(error <= limit for error, limit in checks.values())
    samples = [each * 1e6 if benchmark.times_host else benchmark.batch / each / 1e6 for each in seconds]
    ordered = sorted(samples) if verified else [0.0] * _GROUPS
    return {
        "name": benchmark.name,
        "value": statistics.median(ordered),
        "unit": "us" if benchmark.times_host else "Msamples/s",
        "low": ordered[_LEFT_OUT],
        "high": ordered[-1 - _LEFT_OUT],
        "verified": verified,
        "call_us": statistics.median(seconds) * 1e6,
        "first_call_s": first_call,
        "samples": samples if verified else [],
        "checks": {
            what: {"error": error if math.isfinite(error) else None, "limit": limit}
            for what, (error, limit) in checks.items()
        },
    }


def _line(result: dict[str, Any]) -> str:
    if not result["verified"]:
        return f"WRONG {result['checks']}"
    return "{value:9.5g} {unit:10} {low:9.5g} {high:9.5g} {call_us:10.1f}".format(**result)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m warpfuse.torch.bench", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="shell-style patterns of names")
    parser.add_argument("--list", action="store_true", help="print the names, and run nothing")
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="write the results as `warpfuse bench` does"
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

    width = max(len(each.name) for each in chosen)
    print(f"{'name':{width}} {'median':>9} {'unit':10} {'95% interval':>19} {'call (us)':>10}")
    results = []
    for benchmark in chosen:
        with torch.autograd.set_multithreading_enabled(benchmark.is_threaded):
            results.append(measure(benchmark))
        print(f"{benchmark.name:{width}} {_line(results[-1])}", flush=True)
    if options.json:
        environment = {"device": torch.cuda.get_device_name(), **warpfuse.info(), "torch": torch.__version__}
        options.json.write_text(json.dumps({"environment": environment, "results": results}, indent=2) + "\n")
    if not all(result["verified"] for result in results):
        sys.exit("Some benchmarks gave wrong results.")


if __name__ == "__main__":
    main()
