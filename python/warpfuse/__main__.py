"""The `warpfuse` command, which is a program of its own inside the package."""

import os
import signal
import sys
from pathlib import Path


def run(arguments: list[str]) -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "warpfuse", ["warpfuse", *arguments])


def main() -> None:
    run(sys.argv[1:])


def go_main() -> None:
    """`warpfuse-go`, for Go GUIs that take a program's path and no arguments."""
    run(["go", *sys.argv[1:]])


if __name__ == "__main__":
    main()
