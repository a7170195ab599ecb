"""Puts each tensor that a kernel allocates between guards, and starts those of `torch.empty` as poison."""

from __future__ import annotations

import contextlib
import sys
from typing import Any, Iterator

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from .arena import GUARD_BYTES, Arena, Block, extent_of
from .importing import is_users, shown

_UNINITIALIZED = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
# By round. As floats these are a NaN and a huge number.
_FILLERS = (0xFF, 0x7B)
# A process may have only so many mappings, so those of freed tensors are reused beyond this.
_MOST_IDLE_BLOCKS = 256


def _caller() -> str:
    frame: Any = sys._getframe()
    while frame is not None and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    if frame is None:
        return "a tensor that PyTorch allocated"
    return f"the tensor from {shown(frame.f_code.co_filename)}:{frame.f_lineno}"


class GuardedAllocations(TorchDispatchMode):
    def __init__(self, arena: Arena) -> None:
        super().__init__()
        self._arena = arena
        self._held: list[tuple[Block, Any, int]] = []  # with its storage, and the filler of its guards
        self._next_sweep = _MOST_IDLE_BLOCKS
        self._is_paused = False
        self.prepare(0, "", {})

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Or torch.compile would leave the function as it is, and another kernel would be probed."""
        return True

    def prepare(self, round: int, edge: str, poisons: dict[Any, bytes]) -> None:
        """`poisons` are those of the outputs, by which the probe knows an element that was not written."""
        self._filler, self._edge, self._poisons = _FILLERS[round], edge, poisons

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        was_paused, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = was_paused

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if self._is_paused:
            return operator(*args, **kwargs)
        tensors = [each for each in tree_leaves(args) if isinstance(each, torch.Tensor)]
        first = next(iter(tensors), None)
        if operator.namespace not in ("aten", "prim", "prims", "profiler") and first is not None:
            # PyTorch leaves this mode while an operator runs, and a custom one allocates its own results.
            device = next((each for each in tensors if not each.is_cpu), first).device
            keys = torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, device.type.upper()))
            with self:
                return operator.redispatch(keys, *args, **kwargs)
        name = operator.overloadpacket.__name__
        if name == "resize_" and first is not None and not first.untyped_storage().resizable():
            first.set_(first.clone())
        result = operator(*args, **kwargs)
        if any(each.alias_info is not None for each in operator._schema.returns):
            return result
        if isinstance(result, (tuple, list)):
            return type(result)(self._guarded(each, False) for each in result)
        return self._guarded(result, name in _UNINITIALIZED)

    def _guarded(self, tensor: Any, is_uninitialized: bool) -> Any:
        if (type(tensor) is not torch.Tensor or tensor.device != self._arena.device or tensor.layout != torch.strided
                or tensor.is_quantized or tensor.is_nested or tensor.numel() == 0 or tensor.data_ptr() == 0
                or self._arena.block_near(tensor.data_ptr()) is not None):
            return tensor
        if len(self._held) >= self._next_sweep:
            self.check(only_freed=True)
        size = extent_of(tensor.shape, tensor.stride()) * tensor.element_size()
        block = self._arena.take(size + 2 * GUARD_BYTES)
        alignment = self._arena.pages.alignment_bytes
        offset = {"start": 0, "end": (block.bytes.numel() - size) // alignment * alignment}.get(self._edge, GUARD_BYTES)
        guarded = self._arena.place(block, offset, _caller(), tensor.dtype, tensor.shape, tensor.stride())
        block.bytes[block.around()] = self._filler
        if not is_uninitialized:
            guarded.copy_(tensor)
        elif poison := self._poisons.get(tensor.dtype):
            block.bytes[block.start:block.end].view(-1, len(poison))[:] = torch.tensor(list(poison), dtype=torch.uint8)
        self._held.append((block, StorageWeakRef(guarded.untyped_storage()), self._filler))
        return guarded

    def check(self, only_freed: bool = False) -> None:
        """Raises if a guard was written, and reuses the blocks of tensors that are gone."""
        held, self._held = self._held, []
        found = None
        for block, storage, filler in held:
            is_freed = storage.expired()
            around = block.around()
            for start, end in [(around.start, block.start), (block.end, around.stop)] * (is_freed or not only_freed):
                changed = (block.bytes[start:end] != filler).nonzero()
                if len(changed) > 0:
                    found = found or block.overrun("wrote", start + int(changed[0]))
                    block.bytes[start:end] = filler
            if is_freed:
                self._arena.give_back(block)
            else:
                self._held.append((block, storage, filler))
        self._next_sweep = len(self._held) + _MOST_IDLE_BLOCKS
        if found is not None:
            raise found
