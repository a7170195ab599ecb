"""Counts Triton's launches, and adds them to the list that kernels/launches reads after a run."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

from .importing import after_import

LIST = "KERNELGRAPH_PYTHON_LAUNCHES"
INTERPRETER = ("interpreter", "Triton interpreter")
_path = os.environ.get(LIST)
# By back end, device and name. CUPTI tells a run of those on a GPU, which here have no back end.
_counts: Counter[tuple[str, str, str]] = Counter()


def _write(*lines: str) -> None:
    # A process may outlive its run, and the folder with it.
    if _path and lines and os.path.isdir(os.path.dirname(_path)):
        with open(_path, "a", encoding="utf-8") as file:
            file.write("".join(f"{line}\n" for line in lines))


def count(backend: str, device: str, name: str) -> None:
    _counts[backend, device, name] += 1


def flush() -> list[str]:
    """Gives the names of those since the last time."""
    counts = dict(_counts)
    _counts.clear()
    _write(*("\t".join(["launch", *key, str(times)]) if key[0] else "gap\tTriton ran on a GPU"
             for key, times in counts.items()))
    return sorted({name for _, _, name in counts})


def _count_runs(kernels: Any, backend: str, device: str) -> None:
    run = kernels.run

    def counted(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = run(self, *args, **kwargs)
        if not kwargs.get("warmup"):
            count(backend, device, self.fn.__name__)
        return result

    kernels.run = counted


def watch() -> None:
    _write("start")
    after_import("triton.runtime.jit", lambda module: _count_runs(module.JITFunction, "", ""))
    after_import("triton.runtime.interpreter", lambda module: _count_runs(module.InterpretedFunction, *INTERPRETER))
