"""Counts Triton's launches, and adds them to the list that kernels/launches reads after a run."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any, Callable

from .importing import after_import, module_of

LIST = "KERNELGRAPH_PYTHON_LAUNCHES"
INTERPRETER = ("interpreter", "Triton interpreter")
_path = os.environ.get(LIST)
# By back end, device, file and name. CUPTI tells a run of those on a GPU, which here have no back end.
_counts: Counter[tuple[str, str, str, str]] = Counter()


def _write(line: str) -> None:
    # A process may outlive its run, and the folder with it.
    if _path and os.path.isdir(os.path.dirname(_path)):
        with open(_path, "a", encoding="utf-8") as file:
            file.write(f"{line}\n")


def count(backend: str, device: str, file: str, name: str) -> None:
    _counts[backend, device, file, name] += 1


def flush() -> list[str]:
    """Gives the names of those since the last time. The list has them with their modules, as in ops::norm::forward."""
    counts = dict(_counts)
    _counts.clear()
    for (backend, device, file, name), times in counts.items():
        function = "::".join([*(module_of(file)[1] if file else []), name])
        _write("\t".join(["launch", backend, device, function, str(times)]) if backend else "gap\tTriton ran on a GPU")
    return sorted({name for *_, name in counts})


def _count_runs(kernels: Any, backend: str, device: str, has_run: Callable[[], bool]) -> None:
    run = kernels.run

    def counted(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = run(self, *args, **kwargs)
        if has_run() and not kwargs.get("warmup"):
            count(backend, device, self.fn.__code__.co_filename, self.fn.__name__)
        return result

    kernels.run = counted


def _count_interpreted(interpreter: Any) -> None:
    """An empty grid runs no program, and is no launch."""
    builder = interpreter.interpreter_builder

    def has_run() -> bool:
        return builder.__dict__.pop("grid_idx", None) is not None

    _count_runs(interpreter.InterpretedFunction, *INTERPRETER, has_run)


def watch() -> None:
    _write("start")
    after_import("triton.runtime.jit", lambda module: _count_runs(module.JITFunction, "", "", lambda: True))
    after_import("triton.runtime.interpreter", _count_interpreted)
