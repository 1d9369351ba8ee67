"""Runs the package installer against stand-ins for the system's tools, and CMake without some packages."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path


def install(*packages: str, user_id: int = 0, highway: str = "1.0.7-8") -> subprocess.CompletedProcess[str]:
    tools = {
        "dpkg-query": 'case "$*" in *present) echo installed;; *) exit 1;; esac',
        "dpkg": 'case "$2" in 0.*) exit 0;; *) exit 1;; esac',
        "apt-cache": f"echo '  Candidate: {highway}'",
        "apt-get": 'echo "apt-get $*"',
        "sudo": 'printf "sudo "; "$@"',
        "id": f"echo {user_id}",
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, script in tools.items():
            Path(folder, name).write_text(f"#!/bin/sh\n{script}\n")
            Path(folder, name).chmod(0o755)
        command = ["scripts/install-packages.sh", *packages]
        environment = {"PATH": f"{folder}:/usr/bin:/bin"}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


class PackagesTest(unittest.TestCase):
    def test_a_build_stops_with_the_command_for_all_that_it_lacks(self):
        hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("hwy", "OpenEXR", "Python")]
        with tempfile.TemporaryDirectory() as folder:
            command = [os.environ["CMAKE"], "-B", folder, "-DWARPFUSE_BUILD_PYTHON=ON", *hidden]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("sudo apt-get install libhwy-dev libopenexr-dev python3-dev\n", result.stderr)

    def test_does_nothing_when_nothing_is_missing(self) -> None:
        result = install("present")
        self.assertEqual((result.returncode, result.stdout), (0, ""))

    def test_installs_only_what_is_missing(self) -> None:
        self.assertRegex(install("present", "absent").stdout, r"\napt-get install( -\S+)* absent\n")

    def test_uses_sudo_unless_root(self) -> None:
        self.assertIn("sudo apt-get install", install("absent", user_id=1000).stdout)

    def test_explains_an_old_highway_before_installing(self) -> None:
        result = install("libhwy-dev", highway="0.16.0-1")
        self.assertEqual(result.returncode, 1)
        self.assertIn("Ubuntu 22.04 is too old", result.stderr)
        self.assertNotIn("apt-get install", result.stdout)


if __name__ == "__main__":
    unittest.main()
