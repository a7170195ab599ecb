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
from typing import Any, Callable, Dict, List

import numpy as np


def serve(function: Callable[..., Any], torch: bool = False) -> None:
    """Answers requests until the probe ends.

    `function` gets what it names of the kernel's inputs and scalars, the sizes, the variant's names and
    `rng`, a NumPy generator that is seeded for the case. With `torch`, it gets tensors in place of arrays.
    It returns the one output, a tuple of all in the manifest's order, or a dict by name.
    """
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What the function prints goes to the log.
    wanted = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values())
    for line in sys.stdin:
        folder = Path(line.rstrip("\n"))
        request = json.loads((folder / "request.json").read_text())
        known = {"rng": np.random.default_rng(request["seed"]), **request["variant"], **request["sizes"],
                 **dict.fromkeys(request["null"]),
                 **{name: _load(folder / "in" / f"{name}.npy", torch) for name in request["inputs"]}}
        with np.errstate(all="ignore"):  # Some cases are meant to overflow.
            result = function(**{name: value for name, value in known.items() if takes_all or name in wanted})
        for name, value in _by_name(result, list(request["outputs"])).items():
            if value is not None and name not in request["null"]:
                np.save(folder / "out" / f"{name}.npy", _as_array(value))
        print("done", file=replies, flush=True)


def _load(path: Path, as_tensor: bool) -> Any:
    array = np.load(path)
    if array.ndim == 0:
        return array.item()
    return __import__("torch").from_numpy(array) if as_tensor else array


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
