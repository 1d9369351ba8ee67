"""Follows docs/export.md: builds the examples outside the tree, against the installed package."""

import math
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BACKGROUND = bytes([16, 24, 48])


def guide_commands(containing: str) -> str:
    blocks = re.findall(r"```sh\n(.*?)```", Path("docs/export.md").read_text(encoding="utf-8"), re.DOTALL)
    return str(next(block for block in blocks if containing in block))


def clearance(u: float, v: float) -> float:
    """The least true distance to the torus along the ray through (u, v), from the picture's centre."""
    ray = (u / 2, -0.8 - 0.3 * v, -0.6 + 0.4 * v)
    points = ((t * ray[0], 1.6 + t * ray[1], 1.2 + t * ray[2]) for t in (i / 100 for i in range(150, 250)))
    return min(math.hypot(math.hypot(x, z) - 0.28, y) - 0.12 for x, y, z in points)


class ExamplesTest(unittest.TestCase):
    scratch: Path
    report: str

    @classmethod
    def shell(cls, script: str) -> str:
        prefix = cls.scratch / "installed"
        folders = [str(prefix / "bin"), str(Path(os.environ["CMAKE"]).parent), os.environ["PATH"]]
        environment = os.environ | {"PATH": os.pathsep.join(folders), "CMAKE_PREFIX_PATH": str(prefix)}
        return subprocess.check_output(["sh", "-ec", script], cwd=cls.scratch, env=environment, text=True)

    @classmethod
    def setUpClass(cls) -> None:
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        shutil.copytree("examples", cls.scratch / "examples")
        cls.shell('cmake --install "$BUILD_DIR" --prefix installed')
        cls.report = cls.shell(guide_commands("examples/sdf"))

    def assert_shows_the_torus(self) -> None:
        _, shape, _, pixels = (self.scratch / "torus.ppm").read_bytes().split(b"\n", 3)
        size = int(shape.split()[0])
        reds = []
        for y in range(0, size, size // 64):
            for x in range(0, size, size // 64):
                pixel = pixels[3 * (y * size + x) :][:3]
                gap = clearance((x + 0.5) / size - 0.5, (y + 0.5) / size - 0.5)
                if abs(gap) > 0.01:
                    self.assertEqual(pixel == BACKGROUND, gap > 0, f"pixel ({x}, {y})")
                if pixel != BACKGROUND:
                    reds.append(pixel[0])
        self.assertLess(min(reds), 100, "a side away from the light")
        self.assertGreater(max(reds), 245, "a side that faces it")

    def test_the_sdf_converges(self) -> None:
        errors = re.findall(r"distance (\S+), of the gradient's norm (\S+)", self.report)
        self.assertGreater(float(errors[0][0]), 0.05)
        self.assertLess(float(errors[-1][0]), 0.01)
        self.assertLess(float(errors[-1][1]), 0.04)

    def test_the_ray_marcher_draws_it_on_the_host(self) -> None:
        self.shell(guide_commands("c++ "))
        self.assert_shows_the_torus()

    @unittest.skipUnless(shutil.which("nvcc"), "nvcc is not on the path")
    def test_the_ray_marcher_draws_it_on_a_gpu(self) -> None:
        build, run = guide_commands("nvcc ").splitlines()
        self.shell(build)
        if "Using cpu" in self.report and "WARPFUSE_REQUIRE_GPU" not in os.environ:
            self.skipTest("compiled, but there is no GPU")
        self.shell(run)
        self.assert_shows_the_torus()


if __name__ == "__main__":
    unittest.main()
