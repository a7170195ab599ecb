"""Lets code that was written for a GPU be imported and interpreted on a machine that has none."""

from __future__ import annotations

import contextlib
import functools
import math
import sys
from types import SimpleNamespace
from typing import Any, Callable

import numpy as np
import torch

from .importing import after_import, is_users

_FACTORIES = ["arange", "as_tensor", "asarray", "empty", "empty_like", "empty_permuted", "empty_strided", "eye", "full",
              "full_like", "linspace", "logspace", "normal", "ones", "ones_like", "rand", "rand_like", "randint",
              "randint_like", "randn", "randn_like", "randperm", "scalar_tensor", "tensor", "tril_indices",
              "triu_indices", "zeros", "zeros_like"]
_METHODS = ["new_empty", "new_full", "new_ones", "new_zeros", "to"]


def _is_asked_by_user() -> bool:
    """PyTorch itself has to be told the truth."""
    return is_users(sys._getframe(2).f_code.co_filename)


def _on_cpu(function: Callable[..., Any]) -> Callable[..., Any]:
    def moved(value: Any) -> Any:
        return "cpu" if isinstance(value, (str, torch.device)) and str(value).startswith("cuda") else value

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*map(moved, args), **{name: moved(value) for name, value in kwargs.items()})

    return call


class _Device(contextlib.nullcontext):  # type: ignore[type-arg]
    """A class, since PyTorch asks what is an instance of it."""


def answer_for_a_gpu(architecture: str = "sm_80") -> None:
    """What libraries ask of `torch.cuda` and of Triton's driver. Few multiprocessors make for few programs."""
    is_amd = architecture.startswith("gfx")
    major, minor = (9, 4) if is_amd else divmod(int(architecture[3:]), 10)
    properties = SimpleNamespace(
        name="none", major=major, minor=minor, multi_processor_count=4, total_memory=1 << 34, warp_size=32,
        max_threads_per_multi_processor=2048, regs_per_multiprocessor=65536, L2_cache_size=1 << 25,
        shared_memory_per_block=49152, shared_memory_per_block_optin=166912, shared_memory_per_multiprocessor=167936)
    answers = {"current_device": 0, "get_device_capability": (major, minor), "get_device_name": properties.name,
               "get_device_properties": properties, "is_bf16_supported": True, "set_device": None, "synchronize": None,
               "is_current_stream_capturing": False, "current_stream": SimpleNamespace(cuda_stream=0)}
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *args, _answer=answer, **kwargs: _answer)
    torch.cuda.is_available = lambda: _is_asked_by_user()
    torch.cuda.device_count = lambda: int(_is_asked_by_user())
    torch.cuda.device = _Device
    for owner, names in [(torch, _FACTORIES), (torch.Tensor, _METHODS)]:
        for name in names:
            setattr(owner, name, _on_cpu(getattr(owner, name)))
    torch.Tensor.cuda = lambda self, *args, **kwargs: self

    def set_driver(triton: Any) -> None:
        target = triton.backends.compiler.GPUTarget(*(("hip", architecture, 64) if is_amd
                                                      else ("cuda", 10 * major + minor, 32)))
        limits = {"multiprocessor_count": properties.multi_processor_count, "warpSize": target.warp_size,
                  "max_shared_mem": properties.shared_memory_per_block_optin, "max_num_regs": 65536}
        triton.runtime.driver.set_active(SimpleNamespace(
            get_current_target=lambda: target, get_current_device=lambda: 0, get_current_stream=lambda device=0: 0,
            get_active_torch_device=lambda: torch.device("cpu"),
            utils=SimpleNamespace(get_device_properties=lambda device: limits)))

    after_import("triton", set_driver)


def claim_to_be_on_a_gpu() -> None:
    """For wrappers that assert it, or that would take their fallback."""
    torch.Tensor.is_cuda = property(lambda self: _is_asked_by_user())
    is_cpu, device, gpu = torch.Tensor.is_cpu, torch.Tensor.device, torch.device("cuda", 0)
    torch.Tensor.is_cpu = property(lambda self: not _is_asked_by_user() and is_cpu.__get__(self))
    torch.Tensor.device = property(lambda self: gpu if _is_asked_by_user() else device.__get__(self))


def _rounded_away(x: Any) -> Any:
    return np.trunc(x + np.copysign(0.5, x))


_LIBDEVICE: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in [
        "abs", "cbrt", "ceil", "copysign", "cos", "cosh", "exp", "exp2", "expm1", "floor", "fmod", "hypot", "isinf",
        "isnan", "log", "log10", "log1p", "log2", "rint", "sin", "sinh", "sqrt", "tan", "tanh", "trunc"]},
    **{name: getattr(np, "arc" + name[1:]) for name in ["acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh"]},
    "div_rn": np.divide, "erf": np.vectorize(math.erf), "erfc": np.vectorize(math.erfc), "fast_dividef": np.divide,
    "fast_expf": np.exp, "fast_logf": np.log, "fma": lambda a, b, c: a * b + c, "nearbyint": np.rint, "pow": np.power,
    "round": _rounded_away, "rsqrt": lambda x: 1 / np.sqrt(x), "sqrt_rn": np.sqrt}


def interpret_floats() -> None:
    """A float that is passed to a kernel is a float32 on a GPU, and the interpreter leaves it as Python's."""
    import triton.language as tl
    from triton.runtime import interpreter

    convert = interpreter._implicit_cvt
    interpreter._implicit_cvt = lambda value: convert(value) if not isinstance(value, float) else tl.tensor(
        interpreter.TensorHandle(np.array([value], dtype=np.float32), tl.float32), tl.float32)


def interpret_libdevice() -> None:
    """In the interpreter, its functions return None."""
    import triton.language as tl
    from triton.language.extra import libdevice
    from triton.language.extra.cuda import libdevice as cuda_libdevice
    from triton.runtime import interpreter

    def interpreted(name: str, *operands: Any) -> Any:
        if name not in _LIBDEVICE:
            raise NotImplementedError(f"libdevice.{name} is not interpreted")
        tensors = [interpreter.interpreter_semantic.to_tensor(operand) for operand in operands]
        widest = max(tensors, key=lambda tensor: len(tensor.shape))
        values = _LIBDEVICE[name](*(tensor.handle.data.astype(np.float64) for tensor in tensors))
        is_flag = values.dtype == np.bool_
        scalar = tl.int1 if is_flag else tensors[0].dtype
        handle = interpreter.TensorHandle(values if is_flag else values.astype(tensors[0].handle.data.dtype), scalar)
        return tl.tensor(handle, tl.block_type(scalar, list(values.shape)) if widest.type.is_block() else scalar)

    for name in [name for name in vars(libdevice) if not name.startswith("_")]:
        for module in (libdevice, cuda_libdevice):
            setattr(module, name, functools.partial(interpreted, name))
