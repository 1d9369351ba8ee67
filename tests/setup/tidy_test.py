"""Runs the lint driver against a stand-in for clang-tidy, which objects to the word "bad" in one header."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


class TidyTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in {
            ".clang-tidy": "",
            "build/part.unity.cpp": f'#include "{self.root}/src/a.cpp"\n#include "{self.root}/src/b.cpp"\n',
            "src/a.cpp": '#include "near.h"',
            "src/b.cpp": "",
            "src/near.h": '#include "far.h"',
            "include/far.h": "",
            "bin/clang-tidy": '#!/bin/sh\n[ "$1" = --version ] || ! grep bad include/far.h\n',
        }.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_text(text)
        (self.root / "bin/clang-tidy").chmod(0o755)
        self.compile("src/a.cpp", "src/b.cpp")

    def compile(self, *names: str) -> None:
        units = [
            {"directory": str(self.root), "file": str(path), "command": f"c++ -DFLAG -o {path}.o -c {path}"}
            for path in (self.root / name for name in names)
        ]
        (self.root / "build/compile_commands.json").write_text(json.dumps(units))

    def expect(self, status: int, checked: int, flags: tuple[str, ...] = ()) -> str:
        command = [sys.executable, str(Path("scripts/tidy.py").resolve()), "stamps", *flags]
        environment = {"PATH": f"{self.root}/bin:{os.environ['PATH']}"}
        run = subprocess.run(
            command, cwd=self.root, env=environment, capture_output=True, text=True, check=False
        )
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertIn(f"{checked} of 2 files", run.stdout)
        return run.stdout

    def test_checks_again_what_a_change_reaches_until_it_passes(self) -> None:
        self.expect(status=0, checked=2)
        self.expect(status=0, checked=0)
        (self.root / "include/far.h").write_text("bad")
        self.expect(status=1, checked=1)
        self.expect(status=1, checked=1)

    def test_new_rules_apply_to_every_file(self) -> None:
        self.expect(status=0, checked=2)
        (self.root / ".clang-tidy").write_text("Checks: '*'")
        self.expect(status=0, checked=2)

    def test_checks_a_batch_as_one_with_its_flags_and_says_where_a_fault_is(self) -> None:
        self.compile("build/part.unity.cpp")
        (self.root / "bin/clang-tidy").write_text(
            '#!/bin/sh\n[ "$1" = --version ] && exit\n'
            'grep -q -e -DFLAG "$3/compile_commands.json" && ! grep -Hn bad "$4"\n'
        )
        (self.root / "src/b.cpp").write_text('#include "near.h"\nbad')
        self.assertIn("src/b.cpp:2:bad", self.expect(status=1, checked=2))
        (self.root / "src/b.cpp").write_text("")
        self.expect(status=0, checked=2)
        (self.root / "include/far.h").write_text("changed")
        self.expect(status=0, checked=1)

    @unittest.skipUnless(shutil.which("git"), "needs git")
    def test_a_new_machine_checks_what_changed_since_a_commit_that_passed(self) -> None:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (["init"], ["add", "."], ["commit", "--message=Pass"]):
            subprocess.run(git + command, cwd=self.root, capture_output=True, check=True)
        self.expect(status=0, checked=0, flags=("--passed-at", "HEAD"))
        (self.root / "include/far.h").write_text("bad")
        self.expect(status=1, checked=1, flags=("--passed-at", "HEAD"))
        self.expect(status=1, checked=2, flags=("--passed-at", "no-such-commit"))


if __name__ == "__main__":
    unittest.main()
