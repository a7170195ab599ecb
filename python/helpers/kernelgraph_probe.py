"""Makes a NumPy or PyTorch function the reference, or the generator, of a probe.

    from kernelgraph_probe import serve

    def saxpy(a, x, y):
        return a * x + y

    serve(saxpy)

A probe puts this module on the PYTHONPATH of the commands that it starts.
"""

import inspect
import json
import os
import sys
from pathlib import Path
from typing import Any, Callable, Dict, Iterable, List, Optional, TextIO

import numpy as np


def serve(function: Callable[..., Any], torch: bool = False) -> None:
    """Answers requests until the probe ends.

    `function` gets what it names of the kernel's inputs and scalars, the sizes, the variant's names and
    `rng`, a NumPy generator that is seeded for the case. With `torch`, it gets tensors in place of arrays.
    It returns the one output, a tuple of all in the manifest's order, or a dict by name. Records come as a
    structured array, or with `torch` as a dict by field, and may be returned as either.
    """
    wanted = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values())
    _answer(lambda request, known: function(
        **{name: value for name, value in known.items() if takes_all or name in wanted}), torch, _take_output())


def _take_output() -> TextIO:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What the function prints goes to the log.
    return replies


def _answer(respond: Callable[[Dict[str, Any], Dict[str, Any]], Any], torch: bool, replies: TextIO) -> None:
    for line in sys.stdin:
        folder = Path(line.rstrip("\n"))
        request = json.loads((folder / "request.json").read_text())
        known = {"rng": np.random.default_rng(request["seed"]), **request["variant"], **request["sizes"],
                 **dict.fromkeys(request["null"]), **_inputs(folder, request, torch)}
        with np.errstate(all="ignore"):  # Some cases are meant to overflow.
            result = respond(request, known)
        for entry, value in _by_name(result, list(_by_entry(request["outputs"]))).items():
            if value is not None and entry not in request["null"]:
                _save(folder, entry, value, entry in request["records"])
        print("done", file=replies, flush=True)


def _by_entry(names: Iterable[str]) -> Dict[str, List[str]]:
    """The fields of each parameter, which for plain numbers is one without a name."""
    entries: Dict[str, List[str]] = {}
    for name in names:
        entry, _, field = name.partition(".")
        entries.setdefault(entry, []).append(field)
    return entries


def _inputs(folder: Path, request: Dict[str, Any], torch: bool) -> Dict[str, Any]:
    def finished(entry: str, array: Any) -> Any:
        if array.ndim == 0:
            return array[()] if array.dtype.names else array.item()
        array = _strided(array, request["strides"].get(entry))
        return __import__("torch").from_numpy(array) if torch else array

    inputs = {}
    for entry, fields in _by_entry(request["inputs"]).items():
        if entry not in request["records"]:
            inputs[entry] = finished(entry, np.load(folder / "in" / f"{entry}.npy"))
            continue
        arrays = {field: np.load(folder / "in" / f"{entry}.{field}.npy") for field in fields}
        inputs[entry] = ({field: finished("", array) for field, array in arrays.items()} if torch
                         else finished(entry, _structured(arrays, request["records"][entry])))
    return inputs


def _structured(fields: Dict[str, Any], axes: int) -> Any:
    records = np.empty(next(iter(fields.values())).shape[:axes],
                       [(name, array.dtype, array.shape[axes:]) for name, array in fields.items()])
    for name, array in fields.items():
        records[name] = array
    return records


def _strided(array: Any, strides: Optional[List[int]]) -> Any:
    if strides is None or array.size == 0:
        return array
    room = np.zeros(1 + sum((extent - 1) * stride for extent, stride in zip(array.shape, strides)), array.dtype)
    view: Any = np.ndarray(array.shape, array.dtype, room, strides=[stride * array.itemsize for stride in strides])
    view[...] = array
    return view


def _save(folder: Path, entry: str, value: Any, is_record: bool) -> None:
    if not is_record:
        np.save(folder / "out" / f"{entry}.npy", _as_array(value))
        return
    fields = value if isinstance(value, dict) else getattr(getattr(value, "dtype", None), "names", None)
    if fields is None:
        sys.exit(f"`{entry}` holds records; return a structured array, or a dict by field")
    for field in fields:
        np.save(folder / "out" / f"{entry}.{field}.npy", _as_array(value[field]))


def _by_name(result: Any, names: List[str]) -> Dict[str, Any]:
    if isinstance(result, dict):
        unknown = [name for name in result if name not in names]
        if unknown:
            sys.exit(f"the function returned {unknown}, but can give only {names}")
        return result
    values = result if isinstance(result, tuple) else (result,)
    if len(values) != len(names):
        sys.exit(f"the function returned {len(values)} values for {names}; return them all, or a dict by name")
    return dict(zip(names, values))


def _as_array(value: Any) -> Any:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if str(value.dtype) == "torch.bfloat16" else value).numpy()
    return np.asarray(value, order="C")
