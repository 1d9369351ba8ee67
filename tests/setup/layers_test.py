import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


def check(root: Path) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "scripts/check_layers.py", str(root)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def check_one(source: str, header: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as root:
        path = Path(root, source)
        path.parent.mkdir(parents=True)
        path.write_text(f"#pragma once\n#include {header}\n")
        return check(Path(root))


class LayersTest(unittest.TestCase):
    def test_the_project_keeps_to_its_layers(self) -> None:
        result = check(Path.cwd())
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_allows_includes_that_point_down(self) -> None:
        for source, header in [
            ("src/go/board.cpp", '"linalg/gemm.h"'),
            ("src/field/cuda/mlp.cu", '"linalg/cuda/mma.cuh"'),
            ("src/runtime/device.cpp", '"runtime/cuda/gpu.h"'),
            ("src/base/os.cpp", "<fmt/format.h>"),
        ]:
            with self.subTest(source):
                self.assertEqual(check_one(source, header).returncode, 0)

    def test_names_the_line_and_the_rule_that_it_breaks(self) -> None:
        for source, header, reason in [
            ("src/runtime/device.cpp", '"warpfuse/field/model.h"', "field is not below runtime"),
            ("src/measure/timer.h", "<linalg/gemm.h>", "linalg is not below measure"),
            ("src/go/cuda/net.cu", '"texture/codec.h"', "texture is not below go"),
            ("src/field/model.cpp", '"runtime/cuda/gpu.h"', "CUDA headers"),
            ("include/warpfuse/field/model.h", '"field/layout.h"', "only public ones"),
            ("src/io/png.cpp", '"../cli/command.h"', "name it from src/"),
            ("src/audio/codec.cpp", '"base/os.h"', "'audio' is in no layer"),
        ]:
            with self.subTest(source):
                result = check_one(source, header)
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"{source}:2:", result.stderr)
                self.assertIn(reason, result.stderr)


if __name__ == "__main__":
    unittest.main()
