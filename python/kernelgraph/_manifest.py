"""From the arguments of `check` to a manifest."""

from __future__ import annotations

import inspect
import itertools
from dataclasses import dataclass, replace
from typing import Any, Callable, Iterator, Mapping, Sequence, Tuple, Union

from kernelgraph_runtime.dtypes import DTYPES

# The lowest and the highest, one value, a list or range of values, or text as a manifest has it.
Size = Union[Tuple[int, int], int, Sequence[int], str]
_TYPES = {f"torch.{dtype}": name for name, dtype in DTYPES.items()}


@dataclass(frozen=True)
class Tensor:
    shape: tuple[str | int, ...]
    dtype: Any
    is_written: bool
    keys: Mapping[str, Any]


def tensor(*shape: str | int, dtype: Any = None, written: bool = False, **keys: Any) -> Tensor:
    """A tensor whose axes are sizes, numbers or expressions such as "2 * cols".

    Without a `dtype` it takes each of the check's `dtypes`. One that is `written` is an output, which the function
    also reads if it has a `fill`. `keys` are those of a manifest's parameter, such as `fill="uniform(0, 1)"` and
    `layouts=["contiguous", "transposed"]`.
    """
    return Tensor(shape, dtype, written, keys)


def type_name(dtype: Any) -> str:
    if str(dtype) not in _TYPES:
        raise ValueError(f"{dtype} is none of the dtypes that can be checked: {', '.join(_TYPES)}")
    return _TYPES[str(dtype)]


def size_text(size: Size) -> Any:
    if isinstance(size, tuple) and len(size) == 2:
        return f"{size[0]}..{size[1]}"
    if isinstance(size, range) and len(size) > 0:
        return f"{size[0]}..{size[-1]} step {size.step}"
    return size if isinstance(size, (int, str)) else list(size)


def parameter(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, Tensor):
        element = "T" if value.dtype is None else type_name(value.dtype)
        return {"name": name, "type": f"{'' if value.is_written else 'const '}{element}*", "shape": list(value.shape),
                **value.keys}
    scalar = {bool: "bool", int: "int64_t", str: "int64_t", float: "double"}.get(type(value))
    if scalar is None:
        raise TypeError(f"the argument {name} is a {type(value).__name__}; give kernelgraph.tensor(...), a number or "
                        "an expression of sizes, and bind anything else with functools.partial")
    return {"name": name, "type": scalar, "value": int(value) if scalar == "bool" else value}


def returned(names: Sequence[str], tensors: Sequence[Tensor]) -> list[dict[str, Any]]:
    return [{**parameter(name, replace(each, is_written=True)), "returned": True} for name, each in zip(names, tensors)]


def _values_of(size: Size) -> Sequence[int]:
    if isinstance(size, str):
        raise ValueError("with a size as text, `returns` has to say what the function returns")
    if isinstance(size, tuple) and len(size) == 2:
        return range(size[0], size[1] + 1)
    return [size] if isinstance(size, int) else size


def _evaluated(expression: str | int, sizes: Mapping[str, int]) -> int:
    return int(eval(str(expression).replace("/", "//"), {"__builtins__": {"min": min, "max": max}}, dict(sizes)))


def _expressions(names: Sequence[str], first: Mapping[str, int], extent: int) -> Iterator[str]:
    """Those that an axis usually is, from the plainest."""
    yield from names
    yield str(extent)
    for one, other in itertools.permutations(names, 2):
        yield from (f"{one} {operator} {other}" for operator in "*+-")
    for name in names:
        yield f"{name} + {extent - first[name]}" if extent >= first[name] else f"{name} - {first[name] - extent}"
        for factor in (2, 3, 4, 8, 16, 32, 64, 128):
            yield from (f"{factor} * {name}", f"{name} / {factor}", f"({name} + {factor - 1}) / {factor}")


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return True


def infer_returns(reference: Callable[..., Any], sizes: Mapping[str, Size], args: Mapping[str, Any]) -> list[Tensor]:
    """From the reference's results at a few sizes. A wrong guess cannot pass, since every case checks the shapes."""
    import torch

    def example(value: Any, at: Mapping[str, int]) -> Any:
        if not isinstance(value, Tensor):
            return _evaluated(value, at) if isinstance(value, str) else value
        shape = [_evaluated(axis, at) for axis in value.shape]
        is_float = value.dtype is None or value.dtype.is_floating_point
        return torch.ones(shape, dtype=torch.float64) if is_float else torch.zeros(shape, dtype=value.dtype)

    written = [place for place, value in enumerate(args.values()) if isinstance(value, Tensor) and value.is_written]

    def results_at(at: Mapping[str, int]) -> list[Any]:
        given = [example(value, at) for value in args.values()]
        result = reference(*given)
        results = list(result) if isinstance(result, (tuple, list)) else [result] * (result is not None)
        # A reference that leaves the written arguments alone returns their values first.
        if not any(given[place]._version for place in written):
            return results[len(written):]
        return [] if all(any(each is argument for argument in given) for each in results) else results

    if written and not _takes(reference, len(args)):
        return []
    ranges = {name: _values_of(size) for name, size in sizes.items()}
    samples = [{name: values[(turn + 5 * place + turn // 4 * place) % len(values)]
                for place, (name, values) in enumerate(ranges.items())} for turn in (2, 3, 4, 17, 34)]
    tensors = []
    for outputs in zip(*map(results_at, samples)):
        shape = []
        for extents in zip(*(output.shape for output in outputs)):
            shape.append(next((text for text in _expressions(list(sizes), samples[0], extents[0])
                               if all(_evaluated(text, at) == extent for at, extent in zip(samples, extents))), ""))
        if "" in shape:
            raise ValueError("the shape of the reference's result follows no plain rule; state it with `returns`")
        tensors.append(tensor(*shape, dtype=None if outputs[0].is_floating_point() else outputs[0].dtype))
    return tensors
