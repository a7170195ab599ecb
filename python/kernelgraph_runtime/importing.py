"""Finding the function that a manifest names, and acting when a module is imported."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import sys
import traceback
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

_RUNTIME = os.path.dirname(__file__)


def module_of(file: str) -> tuple[Path, tuple[str, ...]]:
    """The folder that holds the file's outermost package, and the parts of the module's name."""
    path = Path(os.path.abspath(file))
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    parts = path.relative_to(root).with_suffix("").parts
    return root, parts[:-1] if parts[-1] == "__init__" else parts


def import_file(file: str) -> ModuleType:
    """As a module of its package, if it is in one."""
    path = Path(os.path.abspath(file))
    root, parts = module_of(file)
    _search_first([str(root)])
    if root != path.parent:
        return importlib.import_module(".".join(parts))
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("__file__") == str(path):
            return module
    # A kernel's file may well be called copy.py. Its folder stands in as a package, for relative imports.
    package = f"_folder{len(sys.modules)}"
    sys.modules[package] = ModuleType(package)
    sys.modules[package].__path__ = [str(root)]
    module = importlib.import_module(f"{package}.{path.stem}")
    sys.modules.setdefault(path.stem, module)
    return module


def _search_first(folders: list[str]) -> None:
    sys.path[:0] = [os.path.abspath(folder) for folder in folders if os.path.abspath(folder) not in sys.path]


def load(target: dict[str, Any]) -> Callable[..., Any]:
    """`target` is a PythonCallable, as kernels/python/callable.h has it."""
    _search_first(target["first_folders"])
    sys.path.extend(map(os.path.abspath, target["last_folders"]))
    for name in target["imports"]:
        import_file(name) if name.endswith(".py") else importlib.import_module(name)
    module = import_file(target["file"]) if target["file"] else importlib.import_module(target["module"])
    names = target["name"].split(".")
    # An operator exists once its library is loaded, which is usually the package of its namespace.
    if target["module"] == "torch" and names[0] == "ops" and not hasattr(getattr(module.ops, names[1]), names[2]):
        if importlib.util.find_spec(names[1]):
            importlib.import_module(names[1])
    function: Callable[..., Any] = functools.reduce(getattr, names, module)  # type: ignore[assignment]
    if not callable(function):
        raise TypeError(f"{target['name']} is a {type(function).__name__}, which cannot be called")
    return function


def after_import(name: str, action: Callable[[Any], None]) -> None:
    """Without importing it: Triton reads its settings at that moment, and a test may be about to make them."""
    if name in sys.modules:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Watcher(name, action))


class _Watcher:
    def __init__(self, name: str, action: Callable[[Any], None]) -> None:
        self.name, self.action, self.is_searching = name, action, False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self.name or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name and self in sys.meta_path:
                sys.meta_path.remove(self)
                self.action(module)

        spec.loader.exec_module = execute_and_act
        return spec  # type: ignore[no-any-return]


def is_installed(file: str) -> bool:
    return any(f"{os.sep}{folder}{os.sep}" in file for folder in ("site-packages", "dist-packages"))


def is_users(file: str) -> bool:
    """Whether code in this file is neither ours, nor PyTorch's, Triton's or the import system's."""
    frameworks = [os.path.dirname(sys.modules[name].__file__ or "") for name in ("torch", "triton", "importlib")
                  if name in sys.modules]
    return not file.startswith(("<", os.path.join(os.path.dirname(_RUNTIME), "kernelgraph_probe.py"),
                                *(folder + os.sep for folder in (_RUNTIME, *frameworks))))


def shown(file: str) -> str:
    """From the manifest's folder, if it is one of the probe's own copies."""
    return os.path.relpath(file) if file.startswith(os.environ.get("TMPDIR", "\0") + os.sep) else file


def root_cause(error: BaseException) -> BaseException:
    """Triton wraps an exception once for each function that it passes through."""
    while type(error).__name__ == "InterpreterError" and error.__cause__ is not None:
        error = error.__cause__
    return error


def explain(error: BaseException) -> str:
    """The exception, and then the last of the user's lines that led to it."""
    error = root_cause(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)][-4:]
    places = [f"{shown(frame.filename)}:{frame.lineno}, in {frame.name}: {frame.line}" for frame in frames]
    return "\n".join([f"{type(error).__name__}: {error}".strip()[:2000], *places])
