"""Whether a function may launch CUDA kernels that somebody wrote by hand.

Triton places the barriers of its kernels itself, and PyTorch's kernels are not the user's. Any other needs a sanitizer.
"""

from __future__ import annotations

import mmap
import os
import re

from .importing import is_users

# The driver and the toolkit's libraries, which PyTorch loads when it first needs them.
_OF_NVIDIA = re.compile(r"lib(cu(da|dart|blas|blasLt|dnn\w*|fft|file|pti|rand|solver|sparse|sparseLt)|nccl"
                        r"|nvidia-[\w-]+|nv(rtc|rtc-builtins|JitLink|shmem_host|perf_\w+))\.so")
# A library has one of these among its symbols, or among the names that it asks the driver for.
_LAUNCHES = [b"cudaLaunch", b"cuLaunch"]


def _mapped() -> set[str]:
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        rows = [line.rstrip("\n").split(maxsplit=5) for line in maps]
    return {row[5] for row in rows if len(row) == 6 and "x" in row[1] and row[5].startswith("/")}


def _may_launch(path: str) -> bool:
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as text:
            return any(text.find(name) >= 0 for name in _LAUNCHES)
    except OSError:  # A compiler at run time has removed it.
        return path.endswith(".so (deleted)")


class Libraries:
    def __init__(self) -> None:
        self._before = _mapped()

    def with_kernels(self) -> str:
        """The name of one that was loaded since this was made, or nothing."""
        of_triton = os.environ["TRITON_CACHE_DIR"] + os.sep
        for path in sorted(_mapped() - self._before):
            name = os.path.basename(path)
            if is_users(path) and not path.startswith(of_triton) and not _OF_NVIDIA.match(name) and _may_launch(path):
                return name
        return ""
