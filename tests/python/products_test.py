"""warpfuse.gemm and conv2d. The C++ tests judge the arithmetic; whole numbers make it exact here."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.nn import functional

import warpfuse


def whole(*shape, dtype=torch.float16, device="cpu"):
    return torch.randint(-3, 4, shape, device=device).float().to(dtype)


def exact(tensor):
    return tensor.cpu().float().double()


class Foreign:
    """An array of a library that has nothing but DLPack."""

    def __init__(self, array):
        self.shape = tuple(array.shape)
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__

    def __array_namespace__(self):
        return torch


@pytest.mark.parametrize(
    ("dtype", "result_dtype", "least_gpu"),
    [
        (torch.float16, torch.float16, (7, 5)),
        (torch.bfloat16, torch.bfloat16, (8, 0)),
        (torch.float32, torch.float32, (7, 5)),
        (torch.int8, torch.int32, (7, 5)),
        (torch.float8_e4m3fn, torch.bfloat16, (8, 9)),
        (torch.float8_e5m2, torch.bfloat16, (8, 9)),
    ],
)
def test_every_type_of_tensor(device, dtype, result_dtype, least_gpu):
    if device == "cuda" and torch.cuda.get_device_capability() < least_gpu:
        pytest.skip("the GPU lacks the type")
    a, weights = whole(3, 70, 48, dtype=dtype, device=device), whole(40, 48, dtype=dtype, device=device)
    d = warpfuse.gemm(a, weights.T)
    assert (d.dtype, d.device) == (result_dtype, a.device)
    assert torch.equal(d.cpu(), (exact(a) @ exact(weights).T).to(result_dtype))


@pytest.mark.parametrize("library", ["numpy", "cupy", "jax.numpy", "foreign"])
def test_each_library_gets_its_own_arrays_back(device, library):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if (library, device) in [("numpy", "cuda"), ("cupy", "cpu")]:
        pytest.skip("the library has no such device")
    convert = Foreign if library == "foreign" else pytest.importorskip(library).from_dlpack
    a, b = whole(70, 48, device=device), whole(48, 40, device=device)
    d = warpfuse.gemm(convert(a), convert(b), out_dtype="float32")
    assert type(d) is type(a if library == "foreign" else convert(a))
    assert torch.equal(torch.from_dlpack(d), a.float() @ b.float())


def test_the_whole_epilogue(device):
    a, b, c = (whole(*shape, device=device) for shape in [(70, 48), (3, 48, 40), (70, 40)])
    bias, rows, cols = (
        whole(*shape, dtype=torch.float32, device=device) for shape in [(40,), (3, 70), (40,)]
    )
    d = warpfuse.gemm(
        a,
        b,
        alpha=0.5,
        beta=-2,
        c=c,
        bias=bias,
        row_scale=rows,
        col_scale=cols,
        activation="relu",
        out_dtype=torch.float32,
    )
    scaled = 0.5 * exact(rows)[..., None] * exact(cols) * (exact(a) @ exact(b))
    assert torch.equal(exact(d), torch.relu(scaled - 2 * exact(c) + exact(bias)))


def test_convolves_as_pytorch_does(device):
    x, weights, bias = (whole(*shape, device=device) for shape in [(2, 24, 13, 11), (16, 24, 3, 2), (16,)])
    stepping = {"stride": (2, 1), "padding": 1, "dilation": [1, 2]}
    expected = functional.conv2d(exact(x), exact(weights), exact(bias), **stepping).permute(0, 2, 3, 1)
    for order in (torch.channels_last, torch.contiguous_format):
        views = (each.contiguous(memory_format=order).permute(0, 2, 3, 1) for each in (x, weights))
        assert torch.equal(exact(warpfuse.conv2d(*views, bias=bias, **stepping)), expected)


def test_float32_is_not_rounded_unless_that_is_asked_for(device):
    a, identity = 1 + torch.rand(64, 64, device=device), torch.eye(64, device=device)
    assert torch.equal(warpfuse.gemm(a, identity), a)
    if device == "cuda" and torch.cuda.get_device_capability() >= (8, 0):
        assert 2**-14 < (warpfuse.gemm(a, identity, math="tf32") - a).abs().max() <= 2**-11
        assert (warpfuse.gemm(a, identity, math="3xtf32") - a).abs().max() <= 2**-20


def test_reads_and_writes_the_callers_memory():
    a, b = whole(2, 9, 14).numpy()[:, ::-1, ::2], np.broadcast_to(whole(7, 1).numpy(), (7, 5))
    room = np.full((2, 9, 11), 7, np.int32)
    out = room[..., 1::2]
    assert warpfuse.gemm(a, b, c=out, out=out) is out
    assert np.array_equal(out, a @ b + 7)
    assert (room[..., ::2] == 7).all()


@pytest.mark.parametrize(
    "shapes",
    [((0, 3), (3, 2)), ((2, 0), (0, 2)), ((1, 2, 3), (3, 4)), ((1, 2, 3), (5, 3, 4)), ((2, 3), (0, 3, 4))],
)
def test_shapes_are_those_of_matmul(shapes):
    a, b = (whole(*shape) for shape in shapes)
    for convert in (torch.Tensor.numpy, torch.Tensor.detach, Foreign):
        assert np.array_equal(warpfuse.gemm(convert(a), convert(b)), a.numpy() @ b.numpy())


@pytest.mark.parametrize("dtype", ["float32", np.float32, np.dtype("float32"), torch.float32])
def test_out_dtype_takes_any_librarys_name(dtype):
    a = whole(2, 2)
    assert warpfuse.gemm(a, a, out_dtype=dtype).dtype == torch.float32
    assert warpfuse.gemm(a.numpy(), a, out_dtype=dtype).dtype == np.float32


def test_knows_what_pytorch_keeps_beside_the_memory():
    a, weights = whole(4, 4, dtype=torch.float32), torch.nn.Parameter(whole(4, 4, dtype=torch.float32))
    assert torch.equal(warpfuse.gemm(a._neg_view(), a), -a @ a)
    loss = (a * weights).sum()
    with torch.no_grad():
        warpfuse.gemm(weights, weights, out=a)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_runs_on_the_current_stream(gpu):
    a, b = whole(70, 48, device=gpu), whole(48, 40, device=gpu)
    expected, late = warpfuse.gemm(a, b), torch.zeros_like(a)
    torch.cuda.synchronize()
    for first in (late, Foreign(late)):
        with torch.cuda.stream(torch.cuda.Stream()):
            late.zero_()
            torch.cuda._sleep(10**8)
            late.copy_(a)
            assert torch.equal(warpfuse.gemm(first, b), expected)


def test_replays_in_a_cuda_graph(gpu):
    # So long a sum needs a workspace, which the capturing stream does not have yet.
    a, b = whole(72, 32768, device=gpu), whole(32768, 136, device=gpu)
    x, filters = whole(2, 9, 9, 64, device=gpu), whole(16, 3, 3, 64, device=gpu)

    def work():
        return warpfuse.gemm(a, b, out_dtype=torch.float32), warpfuse.conv2d(x, filters, padding=1)

    before = work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = work()
    a.neg_()
    x.neg_()
    graph.replay()
    assert torch.equal(exact(before[0]), -exact(a) @ exact(b))
    assert all(torch.equal(result, -first) for result, first in zip(results, before, strict=True))


def test_threads_may_call_at_once(device):
    factors = [(whole(72, 4096, device=device), whole(4096, 40, device=device)) for _ in range(4)] * 8
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda pair: warpfuse.gemm(*pair, out_dtype="float32"), factors))
    assert all(torch.equal(exact(d), exact(a) @ exact(b)) for d, (a, b) in zip(results, factors, strict=True))


def test_other_threads_run_meanwhile():
    a, out = np.ones((2000, 2000), np.float32), np.zeros((2000, 2000), np.float32)
    worker = threading.Thread(target=warpfuse.gemm, args=(a, a), kwargs={"out": out, "threads": 1})
    worker.start()
    saw_it_half_done = False
    while worker.is_alive():
        saw_it_half_done |= out[0, 0] != 0 and out[-1, -1] == 0
    assert saw_it_half_done


def test_numpy_needs_no_pytorch():
    program = "a = numpy.ones((2, 2), 'f'); warpfuse.gemm(a, a); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", f"import numpy, sys, warpfuse; {program}"], check=True)


@pytest.mark.filterwarnings("ignore:.*prototype")
def test_what_is_not_supported_is_refused_by_name():
    a, x = whole(4, 4, dtype=torch.float32), whole(1, 4, 4, 4, dtype=torch.float32)
    for call, kind, message in [
        (lambda: warpfuse.gemm([a, a], [a, a]), TypeError, "grouped GEMM"),
        (lambda: warpfuse.gemm(torch.nested.nested_tensor([a, a[:2]]), a), TypeError, "grouped GEMM"),
        (lambda: warpfuse.conv2d(x, x, groups=2), ValueError, "grouped convolutions"),
        (lambda: warpfuse.conv2d(x, x[..., :2]), ValueError, "grouped convolutions"),
        (lambda: warpfuse.gemm(a.to_sparse(), a), TypeError, "2:4 sparsity"),
        (lambda: warpfuse.gemm(a.double(), a.double()), TypeError, "a is float64, but fp64"),
        (lambda: warpfuse.gemm(a.numpy(), np.ones((4, 4))), TypeError, "b is float64, but fp64"),
        (lambda: warpfuse.gemm(a, a, out_dtype=np.float64), TypeError, "out_dtype is float64, but fp64"),
        (
            lambda: warpfuse.conv2d(x, x.clone().requires_grad_()),
            ValueError,
            "filters .* backward convolutions",
        ),
    ]:
        with pytest.raises(kind, match=message):
            call()


def test_wrong_use_is_named(device):
    a, x = whole(4, 6, device=device), whole(1, 4, 4, 4, device=device)
    square = np.ones((4, 4), np.float32)
    for call, kind, message in [
        (lambda: warpfuse.gemm(a, a), ValueError, "needs 6 rows but has 4; is B transposed"),
        (lambda: warpfuse.gemm(a[0], a.T), ValueError, "A has 1 axes"),
        (lambda: warpfuse.gemm(x[None], a), ValueError, "a has 5 axes"),
        (lambda: warpfuse.gemm(a, a.T.float()), TypeError, "float16 and float32"),
        (lambda: warpfuse.gemm(a, a.T, alpha=None), ValueError, "alpha is None"),
        (lambda: warpfuse.gemm(square[:3], square.copy(), out=square[1:]), ValueError, "overlaps an input"),
        (lambda: warpfuse.gemm(a, a.T.long()), TypeError, "b is int64, but must be one of float16, bfloat16"),
        (lambda: warpfuse.gemm(a, a.T, bias=a[0]), ValueError, "bias is 6, which does not fit"),
        (lambda: warpfuse.gemm(a, a.T, bias=1.0), TypeError, "bias is a float"),
        (lambda: warpfuse.gemm(a, a.T, out=a.clone()), ValueError, "4x6, but the result is 4x4"),
        (lambda: warpfuse.gemm(a, a.T, out=a, out_dtype="int8"), ValueError, "not both"),
        (lambda: warpfuse.gemm(a, a.T, out=a[:, :4]._neg_view()), TypeError, "lazy view"),
        (lambda: warpfuse.gemm(a, a.T, activation="elu"), ValueError, "unknown activation 'elu'"),
        (lambda: warpfuse.gemm(a, a.T, math="fast"), ValueError, "fp32, tf32, 3xtf32"),
        (lambda: warpfuse.gemm(a, a.T.to("meta")), warpfuse.DeviceError, "b is on meta"),
        (lambda: warpfuse.gemm([[1]], a), TypeError, "a is a list, but must be an array"),
        (lambda: warpfuse.gemm(square, square.astype(">f4")), TypeError, "b is >f4"),
        (lambda: warpfuse.gemm(square, np.zeros((4, 4), "i1,f4")["f1"]), ValueError, "not aligned"),
        (lambda: warpfuse.gemm(square, square, out=np.broadcast_to(square, (4, 4))), TypeError, "read-only"),
        (lambda: warpfuse.gemm(square, square, out_dtype="bfloat16"), TypeError, "NumPy cannot"),
        (lambda: warpfuse.conv2d(x, x, padding="same"), ValueError, "padding is 'same'"),
        (lambda: warpfuse.conv2d(x, x, stride=(1, 1, 1)), ValueError, "pair for height and width"),
        (lambda: warpfuse.conv2d(x, x, dilation=2), ValueError, "span 7 pixels"),
    ]:
        with pytest.raises(kind, match=message):
            call()
    if device == "cuda":
        with pytest.raises(warpfuse.DeviceError, match="b is on cpu, but the first array is on cuda:0"):
            warpfuse.gemm(a, a.T.cpu())
