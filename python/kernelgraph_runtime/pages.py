"""Whole pages between unmapped ones, on the host or on a CUDA device. They last as long as the process."""

from __future__ import annotations

import ctypes
import mmap
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

from .findings import CannotRun

# How far the unmapped pages reach on either side.
REACH_BYTES = 1 << 30


class HostPages:
    least_bytes = 1 << 16
    alignment_bytes = 64  # that PyTorch promises

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._libc.mmap.restype = ctypes.c_ssize_t

    def map(self, size: int) -> int:
        start: int = self._libc.mmap(None, c_size_t(size + 2 * REACH_BYTES), 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS,
                                     -1, c_size_t(0))
        if start == -1 or self._libc.mprotect(c_void_p(start + REACH_BYTES), c_size_t(size),
                                              mmap.PROT_READ | mmap.PROT_WRITE) != 0:
            raise CannotRun(f"cannot allocate {size:,} bytes")
        return start + REACH_BYTES


class _Location(ctypes.Structure):
    _fields_ = [("type", c_int), ("id", c_int)]


class _AllocationProperties(ctypes.Structure):
    _fields_ = [("type", c_int), ("handle_types", c_int), ("location", _Location), ("windows", c_void_p),
                ("flags", c_uint64)]


class _Access(ctypes.Structure):
    _fields_ = [("location", _Location), ("flags", c_int)]


class CudaPages:
    alignment_bytes = 256

    def __init__(self, index: int) -> None:
        pinned, on_device, read_and_write = 1, 1, 3  # as cuda.h numbers them
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._properties = _AllocationProperties(type=pinned, location=_Location(on_device, index))
        self._access = _Access(self._properties.location, read_and_write)
        page = c_size_t()
        self._call("cuMemGetAllocationGranularity", byref(page), byref(self._properties), 0)
        self.least_bytes = page.value

    def map(self, size: int) -> int:
        start, pages, zero = c_uint64(), c_uint64(), c_uint64(0)
        self._call("cuMemAddressReserve", byref(start), c_size_t(size + 2 * REACH_BYTES), c_size_t(self.least_bytes),
                   zero, zero)
        address = c_uint64(start.value + REACH_BYTES)
        self._call("cuMemCreate", byref(pages), c_size_t(size), byref(self._properties), zero)
        self._call("cuMemMap", address, c_size_t(size), zero, pages, zero)
        self._call("cuMemSetAccess", address, c_size_t(size), byref(self._access), c_size_t(1))
        return address.value

    def _call(self, name: str, *arguments: Any) -> None:
        if (code := getattr(self._driver, name)(*arguments)) != 0:
            raise CannotRun(f"{name} failed with the CUDA error {code}")
