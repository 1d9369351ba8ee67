import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

GLIBC = {"libc", "libdl", "libm", "libmvec", "libpthread", "librt"}

USER_PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(user C CXX)
find_package(warpfuse REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user warpfuse::fit)
"""


def run(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True)


class InstallTest(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.cmake = os.environ["CMAKE"]
        run(self.cmake, "--install", os.environ["BUILD_DIR"], "--prefix", self.scratch / "first")
        self.folder = (self.scratch / "first").rename(self.scratch / "moved")
        self.program = self.folder / "bin/warpfuse"

    def test_needs_only_glibc_from_the_machine(self) -> None:
        libraries = dict(re.findall(r"(\S+)\.so\S* => (\S+)", run("env", "-i", "/usr/bin/ldd", self.program)))
        inside = {
            name for name, path in libraries.items() if Path(path).resolve().is_relative_to(self.folder)
        }
        self.assertIn("libz", inside, "a library that only other libraries need")
        self.assertEqual(inside, libraries.keys() - GLIBC)
        self.assertIn("MIT License", (self.folder / "share/doc/warpfuse/LICENSE").read_text())

    def test_no_library_comes_from_the_current_folder(self) -> None:
        (self.scratch / "libz.so.1").write_text("not a library")
        for program in self.program, Path(os.environ["BUILD_DIR"], "bin/warpfuse"):
            self.assertIn("warpfuse", run(program, "--version", cwd=self.scratch))

    def test_each_shell_finds_its_completion(self) -> None:
        for shell, path in {
            "bash": "bash-completion/completions/warpfuse",
            "fish": "fish/vendor_completions.d/warpfuse-go.fish",
            "zsh": "zsh/site-functions/_warpfuse",
        }.items():
            self.assertEqual(
                (self.folder / "share" / path).read_text(), run(self.program, "completion", shell)
            )

    def test_warpfuse_go_is_the_go_command(self) -> None:
        self.assertIn("6 blocks of 96 channels", run(self.folder / "bin/warpfuse-go", "info", "b6c96"))

    def test_the_command_and_the_guides_program_run_from_the_moved_folder(self) -> None:
        run(self.program, "field", "draw", "--output", self.scratch / "photo.png")

        guide = Path("docs/pictures.md").read_text(encoding="utf-8")
        (self.scratch / "user.cpp").write_text(guide.split("```cpp")[1].split("```")[0])
        (self.scratch / "CMakeLists.txt").write_text(USER_PROJECT)
        run(self.cmake, "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.folder}", cwd=self.scratch)
        run(self.cmake, "--build", "build", cwd=self.scratch)
        self.assertGreater(float(run("build/user", cwd=self.scratch).removesuffix(" dB\n")), 15)

        report = run(self.program, "field", "render", "photo.safetensors", "-o", "out.exr", cwd=self.scratch)
        self.assertIn("1024x640", report)


if __name__ == "__main__":
    unittest.main()
