"""Functions that should double a matrix. EXPECTED.tsv says what a probe makes of each."""

import ctypes

import torch
import triton
import triton.language as tl


@triton.jit
def scale(x, y, n, factor, LOADED: tl.constexpr = 0, STORED: tl.constexpr = 0, BLOCK: tl.constexpr = 256):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at, mask=at < n + LOADED) * factor.to(tl.float32), mask=at < n + STORED)


def launch(x, y, **faults):
    scale[(triton.cdiv(x.numel() + 64, 256),)](x, y, x.numel(), 2.0, **faults)
    return y


def sound(x):
    assert x.is_cuda and x.device.type == "cuda" and torch.cuda.get_device_capability() >= (7, 0)
    return launch(x.contiguous(), torch.empty(x.shape, device=x.device))


def ignores_strides(x):
    return launch(x, x.new_empty(x.shape))


def reads_past_its_copy(x):
    return launch(x.contiguous().clone(), x.new_empty(x.shape), LOADED=64)


def writes_past_its_zeros(x):
    return launch(x.contiguous(), x.new_zeros(x.shape), STORED=1)


def skips_the_last(x):
    return launch(x.contiguous(), x.new_empty(x.shape), STORED=-1)


def returns_another_shape(x):
    return sound(x).flatten()


def returns_another_dtype(x):
    return sound(x).double()


def raises(x):
    if x.shape[1] == 33:
        raise ValueError("no such width")
    return sound(x)


def falls_back(x):
    return sound(x) if x.numel() > 1 << 20 else 2 * x


@triton.jit
def add(x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(y + at, 2 * tl.load(x + at, mask=at < n), mask=at < n)


CONFIGS = [triton.Config({"BLOCK": 256}), triton.Config({"BLOCK": 512})]


def accumulate(tuned, x):
    y = x.new_zeros(x.shape)
    tuned[lambda meta: (triton.cdiv(x.numel(), meta["BLOCK"]),)](x.contiguous(), y, x.numel())
    return y


def tuned(x, kernel=triton.autotune(CONFIGS, ["n"], reset_to_zero=["y"])(add)):
    return accumulate(kernel, x)


def is_spoiled_by_tuning(x, kernel=triton.autotune(CONFIGS, ["n"])(add)):
    return accumulate(kernel, x)


@torch.library.custom_op("fixtures::doubles_all_but_one", mutates_args=())
def operator(x: torch.Tensor) -> torch.Tensor:
    y = x.new_empty(x.shape)
    y.view(-1)[1:] = 2 * x.reshape(-1)[1:]
    return y


def plain(x):
    return x + x


def native_read_past_the_end(x):
    y = (2 * x).contiguous()
    ctypes.string_at(y.data_ptr(), 4 * y.numel() + 64)
    return y


def native_write_past_the_end(x):
    y = (2 * x).contiguous()
    ctypes.memset(y.data_ptr() + 4 * y.numel(), 0, 1)
    return y


def reference(x):
    return 2 * x
