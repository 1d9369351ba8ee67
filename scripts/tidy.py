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
from dataclasses import dataclass, replace
from pathlib import Path

QUOTED_INCLUDE = re.compile(r'#\s*include\s*"(.+?)"')
BATCH_SUFFIX = ".unity.cpp"  # see cmake/Unity.cmake


@dataclass(frozen=True)
class Batch:
    """Files that the build compiles as one. Most of clang-tidy's time goes to the headers that they share."""

    directory: str
    compiler_and_flags: list[str]
    sources: list[Path]


def batches_of(database: Path) -> list[Batch]:
    batches = []
    for unit in json.loads(database.read_text(encoding="utf-8")):
        names = [unit["file"]]
        if unit["file"].endswith(BATCH_SUFFIX):
            names = QUOTED_INCLUDE.findall(Path(unit["file"]).read_text(encoding="utf-8"))
        words = shlex.split(unit["command"])
        batches.append(
            Batch(unit["directory"], words[: words.index("-o")], [Path(name).resolve() for name in names])
        )
    return batches


def joined(sources: list[Path]) -> tuple[str, list[str]]:
    """One text, and where each line is from. Some checks would pass over files that were only included."""
    lines: list[str] = []
    origins: list[str] = []
    for source in sources:
        included = {line for line in lines if line.startswith("#include")}
        for number, line in enumerate(source.read_text(encoding="utf-8").split("\n"), 1):
            lines.append("" if line in included else line)
            origins.append(f"{source}:{number}")
    return "\n".join(lines), origins


def passes(batch: Batch) -> bool:
    text, origins = joined(batch.sources)
    with tempfile.TemporaryDirectory() as folder:
        checked = Path(folder, "joined.cpp")
        checked.write_text(text, encoding="utf-8")
        name = str(checked if len(batch.sources) > 1 else batch.sources[0])
        nearby = [f"-iquote{source.parent}" for source in batch.sources]
        unit = {
            "directory": batch.directory,
            "file": name,
            "arguments": [*batch.compiler_and_flags, *nearby, "-c", name],
        }
        Path(folder, "compile_commands.json").write_text(json.dumps([unit]), encoding="utf-8")
        command = ["clang-tidy", "--quiet", "-p", folder, name, "--config-file=.clang-tidy"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        place = re.compile(re.escape(str(checked)) + r":(\d+)")
        print(place.sub(lambda found: origins[int(found[1]) - 1], run.stdout or run.stderr), flush=True)
    return run.returncode == 0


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

    batches = batches_of(root / "build/compile_commands.json")
    stamps = {
        source: arguments.stamps
        / fingerprint(source, root, version + shlex.join([*batch.compiler_and_flags, str(source)]))
        for batch in batches
        for source in batch.sources
        if any(source.is_relative_to(path.resolve()) for path in arguments.paths)
    }
    unchanged = files_unchanged_since(arguments.passed_at, root) if arguments.passed_at else set()
    changed = {
        source
        for source, stamp in stamps.items()
        if not stamp.exists() and not unchanged.issuperset(files_read(source, root))
    }
    print(f"clang-tidy: {len(changed)} of {len(stamps)} files to check", flush=True)

    def check(batch: Batch) -> bool:
        sources = [source for source in batch.sources if source in changed]
        if sources and not passes(replace(batch, sources=sources)):
            return False
        for source in sources:
            stamps[source].touch()
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check, batches))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
