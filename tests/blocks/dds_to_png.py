"""Has Pillow write a PNG beside each DDS file in a folder."""

import sys
from pathlib import Path

from PIL import Image

for path in Path(sys.argv[1]).glob("*.dds"):
    with Image.open(path) as image:
        image.save(path.with_suffix(".png"))
