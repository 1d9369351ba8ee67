"""Prints the folder, as in: PYTHONPATH=$(python -m warpfuse.shim) python train.py"""

from warpfuse.shim import FOLDER

print(FOLDER)
