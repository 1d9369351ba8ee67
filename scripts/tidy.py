"""Runs clang-tidy on each source file that has changed since it last passed."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

QUOTED_INCLUDE = re.compile(r'#\s*include\s*"(.+?)"')
BATCH_SUFFIX = ".unity.cpp"  # see cmake/Unity.cmake


def separate_units(database: Path) -> list[dict[str, str]]:
    """The entries of a compilation database, with each file of a batch as if it were compiled on its own."""
    units = []
    for unit in json.loads(database.read_text(encoding="utf-8")):
        names = [unit["file"]]
        if unit["file"].endswith(BATCH_SUFFIX):
            names = QUOTED_INCLUDE.findall(Path(unit["file"]).read_text(encoding="utf-8"))
        words = shlex.split(unit["command"])
        compiler_and_flags = words[: words.index("-o")]
        for name in names:
            command = shlex.join([*compiler_and_flags, "-c", name])
            units.append({"directory": unit["directory"], "file": name, "command": command})
    return units


def files_read(source: Path, root: Path) -> list[Path]:
    """The rules, `source`, and every header of the project that it reaches."""
    found = [source]
    for path in found:
        for name in QUOTED_INCLUDE.findall(path.read_text(encoding="utf-8")):
            for folder in (path.parent, root / "include", root / "src", root / "tests"):
                header = (folder / name).resolve()
                if header.is_file() and header not in found:
                    found.append(header)
    return [root / ".clang-tidy", *found]


def fingerprint(source: Path, root: Path, settings: str) -> str:
    """Covers all that decides the verdict, but not where the project lies, so clones share stamps."""
    digest = hashlib.sha256(settings.replace(str(root), "").encode())
    for path in files_read(source, root):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def files_unchanged_since(commit: str, root: Path) -> set[Path]:
    """Empty if git does not know the commit, as in a shallow clone."""

    def listed(*command: str) -> set[Path]:
        names = subprocess.run(["git", *command], stdout=subprocess.PIPE, text=True, check=False).stdout
        return {root / name for name in names.split("\0") if name}

    then = listed("ls-tree", "-rz", "--name-only", commit)
    return then - listed("diff", "-z", "--name-only", commit, "--")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stamps", type=Path, help="a folder that remembers what has passed")
    parser.add_argument("paths", type=Path, nargs="*", default=[Path("src"), Path("tests")])
    parser.add_argument("--passed-at", metavar="COMMIT", help="a commit at which every file passed")
    arguments = parser.parse_args()
    arguments.stamps.mkdir(parents=True, exist_ok=True)
    root = Path.cwd()
    version = subprocess.check_output(["clang-tidy", "--version"], text=True)

    units = separate_units(root / "build/compile_commands.json")
    stamps: dict[Path, Path] = {}
    for unit in units:
        source = Path(unit["file"]).resolve()
        if any(source.is_relative_to(path.resolve()) for path in arguments.paths):
            stamps[source] = arguments.stamps / fingerprint(source, root, version + unit["command"])
    unchanged = files_unchanged_since(arguments.passed_at, root) if arguments.passed_at else set()
    changed = [
        source
        for source, stamp in stamps.items()
        if not stamp.exists() and not unchanged.issuperset(files_read(source, root))
    ]
    print(f"clang-tidy: {len(changed)} of {len(stamps)} files to check", flush=True)

    def passes(source: Path) -> bool:
        command = ["clang-tidy", "--quiet", "-p", folder, str(source)]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode == 0:
            stamps[source].touch()
        else:
            print(run.stdout or run.stderr, flush=True)
        return run.returncode == 0

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(units), encoding="utf-8")
        verdicts = list(pool.map(passes, changed))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
