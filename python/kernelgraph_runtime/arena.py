"""Tensors that lie alone between guards, and the question whose an address is."""

from __future__ import annotations

import bisect
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Sequence

import numpy as np
import torch

from .findings import Finding
from .pages import REACH_BYTES, CudaPages, HostPages

GUARD_BYTES = 4096


@dataclass
class Block:
    address: int
    bytes: Any  # a tensor over all its pages
    # Of the tensor that it holds now.
    start: int = 0
    end: int = 0
    item_bytes: int = 1
    name: str = "a tensor that was freed"

    def overrun(self, verb: str, offset: int) -> Finding:
        element, length = (offset - self.start) // self.item_bytes, (self.end - self.start) // self.item_bytes
        elements = f"{length:,} element{'' if length == 1 else 's'}"
        if self.name.isidentifier():
            return Finding("out-of-bounds", f"{verb} {self.name}[{element}], but `{self.name}` has {elements}")
        return Finding("out-of-bounds", f"{verb} element {element} of {self.name}, which has {elements}")

    def around(self) -> slice:
        """The tensor with its guard bytes."""
        return slice(max(self.start - GUARD_BYTES, 0), self.end + GUARD_BYTES)


def extent_of(shape: Sequence[int], strides: Sequence[int]) -> int:
    """In elements, from the first to the last."""
    return 0 if 0 in shape else 1 + sum((size - 1) * stride for size, stride in zip(shape, strides))


class Arena:
    def __init__(self, device: Any) -> None:
        self.device = device
        self.pages: CudaPages | HostPages = CudaPages(device.index) if device.type == "cuda" else HostPages()
        self._addresses: list[int] = []
        self._blocks: dict[int, Block] = {}
        self._free: dict[int, list[Block]] = defaultdict(list)

    def take(self, least_bytes: int) -> Block:
        size = max(1 << (least_bytes - 1).bit_length(), self.pages.least_bytes)
        if self._free[size]:
            return self._free[size].pop()
        address = self.pages.map(size)
        bisect.insort(self._addresses, address)
        self._blocks[address] = Block(address, self._tensor_at(address, torch.uint8, [size], [1]))
        return self._blocks[address]

    def give_back(self, block: Block) -> None:
        block.end, block.name = block.start, Block.name
        self._free[block.bytes.numel()].append(block)

    def place(self, block: Block, offset: int, name: str, dtype: Any, shape: Sequence[int],
              strides: Sequence[int]) -> Any:
        block.start, block.end = offset, offset + extent_of(shape, strides) * dtype.itemsize
        block.item_bytes, block.name = dtype.itemsize, name
        return self._tensor_at(block.address + offset, dtype, shape, strides)

    def _tensor_at(self, address: int, dtype: Any, shape: Sequence[int], strides: Sequence[int]) -> Any:
        # A storage of its own, so that autograd does not take it for a view.
        storage = torch._C._construct_storage_from_data_pointer(
            address, self.device, extent_of(shape, strides) * dtype.itemsize)
        return torch.empty(0, dtype=dtype, device=self.device).set_(storage, 0, shape, strides)

    def block_near(self, address: int) -> Block | None:
        """The one whose pages, mapped or not, hold the address."""
        index = bisect.bisect_right(self._addresses, address + REACH_BYTES) - 1
        block = self._blocks[self._addresses[index]] if index >= 0 else None
        return block if block is not None and address < block.address + block.bytes.numel() + REACH_BYTES else None

    def check(self, verb: str, addresses: Any, item_bytes: int) -> None:
        """Raises unless each address is within its tensor. One near no block is of a tensor made at import."""
        while addresses.size > 0:
            lowest = int(addresses.min())
            block = self.block_near(lowest)
            if block is None:
                following = self._addresses[bisect.bisect_right(self._addresses, lowest):][:1]
                if not following:
                    return
                addresses = addresses[addresses >= np.uint64(following[0] - REACH_BYTES)]
                continue
            if not block.start <= lowest - block.address <= block.end - item_bytes:
                raise block.overrun(verb, lowest - block.address)
            addresses = addresses[addresses > np.uint64(block.address + block.end - item_bytes)]
