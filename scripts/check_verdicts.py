"""How often this machine's comparisons claim a difference that is not there, and find one that is."""

import argparse
from collections import Counter
from functools import partial

import torch

from warpfuse import measure


def multiply(matrix: torch.Tensor, times: int) -> None:
    product = torch.empty_like(matrix)
    for _ in range(times):
        torch.mm(matrix, matrix, out=product)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--trials", type=int, default=100, help="of a thing against itself")
    parser.add_argument("--planted", type=int, default=20, help="trials against 2%% more work")
    parser.add_argument("--seconds", type=float, default=1)
    options = parser.parse_args()
    # Large enough that the host's time for a call does not count.
    size = 192 if options.device == "cpu" else 1024
    work = partial(multiply, torch.randn(size, size, device=options.device))

    for what, times, trials in (("itself", 50, options.trials), ("2% more work", 51, options.planted)):
        calls = {"baseline": partial(work, 50), what: partial(work, times)}
        ratios = [
            measure.compare(calls, device=options.device, seconds=options.seconds)[1].ratio
            for _ in range(trials)
        ]
        print(f"Against {what}:", dict(Counter(ratio.verdict for ratio in ratios if ratio)), flush=True)


if __name__ == "__main__":
    main()
