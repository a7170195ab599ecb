"""Has `torch.empty` give NaNs in a test, so that an unwritten output cannot pass on what an earlier one left."""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable

# By dtype: the integers of its size, and a NaN that no arithmetic makes.
_POISONS = {"torch.float16": ("int16", 0x7E15), "torch.bfloat16": ("int16", 0x7FD5),
            "torch.float32": ("int32", 0x7FC00015), "torch.float64": ("int64", 0x7FF8000000000015)}
_INTEGER_POISON = 0x7B


def is_plain(tensor: Any) -> bool:
    """Whether it has elements that can be looked at, here and now."""
    torch = sys.modules["torch"]
    return (type(tensor) in (torch.Tensor, torch.nn.Parameter) and not tensor.is_meta and not tensor.is_quantized
            and tensor.layout == torch.strided and not tensor.is_nested)


def count_poison(tensor: Any) -> int:
    if str(tensor.dtype) not in _POISONS:
        return 0
    integers, bits = _POISONS[str(tensor.dtype)]
    return int((tensor.detach().view(getattr(sys.modules["torch"], integers)) == bits).sum())


def replace(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
    """TorchScript knows PyTorch's functions by their identity, and is told of the new one."""
    torch, original = sys.modules["torch"], getattr(owner, name)
    if operator := torch.jit._builtins._find_builtin(original):
        torch.jit._builtins._register_builtin(replacement, operator)
    setattr(owner, name, functools.wraps(original)(replacement))


def poison_empty_tensors(torch: Any) -> None:
    def poisoned(allocate: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            tensor = allocate(*args, **kwargs)
            if torch.compiler.is_compiling() or not is_plain(tensor) or tensor.numel() == 0:
                return tensor
            if known := _POISONS.get(str(tensor.dtype)):
                tensor.data.view(getattr(torch, known[0])).fill_(known[1])
            else:
                is_float = tensor.is_floating_point() or tensor.is_complex()
                byte = 0xFF if is_float else 1 if tensor.dtype == torch.bool else _INTEGER_POISON
                tensor.untyped_storage().fill_(byte)
            return tensor

        return call

    for owner, name in [(torch, "empty"), (torch, "empty_like"), (torch, "empty_strided"), (torch.Tensor, "new_empty"),
                        (torch.Tensor, "new_empty_strided")]:
        replace(owner, name, poisoned(getattr(owner, name)))
