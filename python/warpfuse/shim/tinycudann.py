"""Importing this gives warpfuse.torch."""

import sys

import warpfuse.torch

sys.modules["tinycudann"] = warpfuse.torch
sys.modules["tinycudann.modules"] = warpfuse.torch.modules
