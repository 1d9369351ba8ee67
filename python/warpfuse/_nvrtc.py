"""Where pip and conda put NVRTC, which the system's loader does not know."""

import os
import sys
from pathlib import Path


def announce_folders() -> None:
    """Through the environment, so that the `warpfuse` command learns of them too."""
    folders = [
        folder
        for entry in sys.path
        for pattern in ("cu1[0-9]/lib", "cuda_nvrtc/lib")
        for folder in Path(entry, "nvidia").glob(pattern)
        if Path(entry).is_absolute()
    ]
    folders.append(Path(sys.prefix, "lib"))
    given = os.environ.get("WARPFUSE_NVRTC_DIRS", "").split(os.pathsep)
    os.environ["WARPFUSE_NVRTC_DIRS"] = os.pathsep.join(
        dict.fromkeys(filter(None, [*given, *map(str, folders)]))
    )
