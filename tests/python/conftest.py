"""A test that takes `device` runs on the CPU and on the GPU; one that takes `gpu` needs one."""

import os

import pytest
import torch

CUDA = pytest.param("cuda", marks=pytest.mark.gpu)


def require_gpu():
    if torch.cuda.is_available():
        return "cuda"
    if os.environ.get("WARPFUSE_REQUIRE_GPU"):
        pytest.fail("PyTorch sees no GPU")
    pytest.skip("PyTorch sees no GPU")


@pytest.fixture(params=["cpu", CUDA])
def device(request):
    return require_gpu() if request.param == "cuda" else "cpu"


@pytest.fixture(params=[CUDA])
def gpu():
    return require_gpu()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(1)
