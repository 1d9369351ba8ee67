"""Checks that #include lines point down the layers, and that device-neutral code stays clear of CUDA."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath

# From the bottom up. Parts that share a layer may not include each other.
LAYERS = [
    ["base"],
    ["io"],
    ["runtime"],
    ["measure"],
    ["linalg"],
    ["field"],
    ["texture", "go", "spike"],
    ["cli", "python"],
]
LAYER_OF = {part: height for height, parts in enumerate(LAYERS) for part in parts}
SOURCE_SUFFIXES = {".h", ".cpp", ".cu", ".cuh", ".in"}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])(.+?)[">]')


def objection(source: PurePath, header: PurePath, quoted: bool) -> str | None:
    """Why `source`, a path from the project's root, may not include `header`."""
    source_is_public = source.parts[0] == "include"
    header_is_public = header.parts[0] == "warpfuse"
    user = source.parts[2 if source_is_public else 1]
    used = header.parts[1 if header_is_public else 0]

    if ".." in header.parts:
        return "name it from src/ or include/"
    if used not in LAYER_OF:
        return f"'{used}' is in no layer" if header_is_public or (quoted and len(header.parts) > 1) else None
    if user not in LAYER_OF:
        return f"'{user}' is in no layer"
    if used != user and LAYER_OF[used] >= LAYER_OF[user]:
        return f"{used} is not below {user}"
    if source_is_public and not header_is_public:
        return "a public header may include only public ones"
    if "cuda" in header.parts and "cuda" not in source.parts and user != "runtime":
        return "only the runtime and files in a cuda/ folder may include CUDA headers"
    return None


def violations(root: Path) -> Iterator[str]:
    for path in sorted([*root.glob("src/*/**/*"), *root.glob("include/warpfuse/*/**/*")]):
        if path.suffix not in SOURCE_SUFFIXES:
            continue
        source = path.relative_to(root)
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
            match = INCLUDE.match(line)
            if match and (reason := objection(source, PurePath(match[2]), quoted=match[1] == '"')):
                yield f"{source}:{number}: includes {match[2]}, but {reason}"


if __name__ == "__main__":
    project = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    sys.exit("\n".join(violations(project)) or 0)
