"""A folder that holds a `tinycudann` of ours, for the front of Python's path."""

import sys
from pathlib import Path

FOLDER = str(Path(__file__).parent)


def replace_tinycudann() -> None:
    """Makes `import tinycudann` give warpfuse.torch, here and in processes that multiprocessing starts."""
    imported = sys.modules.get("tinycudann")
    if imported is not None and imported.__name__ != "warpfuse.torch":
        raise ImportError("tinycudann has been imported already; call replace_tinycudann() before that")
    if FOLDER not in sys.path:
        sys.path.insert(0, FOLDER)
