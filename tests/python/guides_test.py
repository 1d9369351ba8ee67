"""The programs in the manual and the examples, as they are printed."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page", ["README.md", "docs/pytorch.md", "docs/python.md", "docs/measuring.md", "docs/spike.md"]
)
def test_a_pages_python_runs(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)


def test_the_example_learns_a_picture(tmp_path):
    rows, cols = np.mgrid[:48, :64]
    picture = np.stack([4 * rows, 255 * (rows // 8 % 2), 127 + 127 * np.sin(cols / 3)], -1).astype(np.uint8)
    Image.fromarray(picture).save(tmp_path / "given.png")
    script = ROOT / "examples/learn_image/learn_image.py"
    subprocess.run([sys.executable, script, "given.png", "learnt.png", "100"], cwd=tmp_path, check=True)
    assert np.abs(np.array(Image.open(tmp_path / "learnt.png"), int) - picture).mean() < 4
