"""Carries the functions of `kernelgraph.check` to a probe's processes.

What a module defines is imported there anew, since Triton reads a kernel's source and its settings at import. Only a
lambda or an inner function travels as its code, with the values that it has captured.
"""

from __future__ import annotations

import functools
import importlib
import io
import marshal
import pickle
import sys
import types
from pathlib import Path
from typing import Any, Callable

from .importing import import_file, is_installed

is_loading = False
_modules: dict[str, types.ModuleType] = {}


def _module(name: str) -> types.ModuleType:
    return _modules.get(name) or importlib.import_module(name)


def _attribute(module: str, name: str) -> Any:
    return functools.reduce(getattr, name.split("."), _module(module))


def _function(code: bytes, module: str, defaults: Any, keyword_defaults: Any, captured: list[Any]) -> Any:
    function = types.FunctionType(marshal.loads(code), vars(_module(module)), None, defaults,
                                  tuple(map(types.CellType, captured)))
    function.__kwdefaults__ = keyword_defaults
    return function


def _name_of(value: Any) -> tuple[str, str] | None:
    """Its module and its name there, if importing that gives it."""
    named = getattr(value, "base_fn", value)  # of an autotuner
    module, name = getattr(named, "__module__", None), getattr(named, "__qualname__", getattr(named, "__name__", None))
    if not isinstance(module, str) or not isinstance(name, str) or module not in sys.modules:
        return None
    found: Any = sys.modules[module]
    for part in name.split("."):
        found = getattr(found, part, None)
    return (module, name) if found is value else None


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, caller: str) -> None:
        super().__init__(file)
        self.caller = caller
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType):
            self.modules.add(value.__name__)
            return _module, (value.__name__,)
        if not callable(value) or getattr(value, "__module__", None) in (__name__, "builtins"):
            return NotImplemented
        if type(value).__module__ == "torch._ops":
            self.modules.add(self.caller)  # which has had it registered
            return _attribute, ("torch", f"ops.{value}")
        known = vars(sys.modules[self.caller]) if self.caller in sys.modules else {}
        name = _name_of(value)
        if name is None and not isinstance(value, (types.FunctionType, functools.partial)):
            name = next(((self.caller, key) for key, each in known.items() if each is value), None)
        if name is not None:
            self.modules.add(name[0])
            return _attribute, name
        if not isinstance(value, types.FunctionType):
            return NotImplemented
        self.modules.add(value.__globals__["__name__"])
        return _function, (marshal.dumps(value.__code__), value.__globals__["__name__"], value.__defaults__,
                           value.__kwdefaults__, [cell.cell_contents for cell in value.__closure__ or ()])


def dump(function: Callable[..., Any], caller: str) -> tuple[bytes, dict[str, Path]]:
    """With the files of the modules that it needs, but for installed ones."""
    file = io.BytesIO()
    pickler = _Pickler(file, caller)
    try:
        pickler.dump(function)
    except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
        raise TypeError(f"{function!r} cannot be sent to the probe's process ({error}); define it, and the kernels "
                        "that it launches, at the top level of a module") from None
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in sorted(pickler.modules)}
    if files.get("__main__", "") is None:
        raise TypeError("a function from a notebook or a prompt cannot be checked; put it in a file")
    sources = {name: Path(path).resolve() for name, path in files.items() if path and path.endswith(".py")}
    return file.getvalue(), {name: path for name, path in sources.items() if not is_installed(str(path))}


def load(pickled: bytes, files: dict[str, str]) -> Any:
    global is_loading
    is_loading = True
    _modules.update({name: import_file(path) for name, path in files.items()})
    return pickle.loads(pickled)
