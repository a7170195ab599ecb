"""Writes a manifest for two functions, and has the program probe it."""

from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

from kernelgraph_runtime import launches, pickling

from . import _manifest, _program
from ._manifest import Size, Tensor

_CACHE_MARK = "Signature: 8a477f597d28d172789f06886806bc55\n"


class CheckFailed(AssertionError):
    """The function is wrong, or the check proved too little."""

    def __init__(self, message: str, receipt: dict[str, Any]) -> None:
        super().__init__(message)
        self.receipt = receipt


class CouldNotCheck(RuntimeError):
    """The arguments, the reference or this machine are at fault."""


def check(function: Callable[..., Any], *, reference: Callable[..., Any], args: Mapping[str, Any],
          sizes: Mapping[str, Size] | None = None, dtypes: Sequence[Any] = ("torch.float32",),
          returns: Tensor | Sequence[Tensor] | None = None, gradients: Sequence[str] = (), name: str | None = None,
          backend: str | None = None, seed: int = 1, **keys: Any) -> dict[str, Any]:
    """Probes `function` against `reference`, and gives the receipt.

    Both get `args` in order: each is a `tensor(...)`, a number, or an expression of the `sizes`. `returns` is found
    from the reference unless it is given. `keys` are any others of a manifest, such as `where` or `tolerance`.

    It raises CheckFailed with the finding and its replay, or CouldNotCheck. If this machine cannot run one of the
    `dtypes`, and the others pass, it raises unittest.SkipTest.
    """
    __tracebackhide__ = True  # noqa: F841
    if pickling.is_loading:  # The probe is importing the script that called this.
        return {}
    sizes = sizes or {}
    if returns is None:
        returns = _manifest.infer_returns(reference, sizes, args)
    outputs = [returns] if isinstance(returns, Tensor) else returns
    names = ["result"] if len(outputs) == 1 else [f"result{index}" for index in range(len(outputs))]
    parameters = [_manifest.parameter(*argument) for argument in args.items()] + _manifest.returned(names, outputs)
    name = name or getattr(function, "__qualname__", type(function).__name__).split(".<locals>.")[-1]
    manifest = {"schema": "kernelgraph-probe/v1", "kernel": re.sub(r"\W+", "_", name).strip("_"),
                "params": parameters, "sizes": {size: _manifest.size_text(values) for size, values in sizes.items()},
                "gradients": list(gradients), **keys}
    if any(each["type"].endswith("T*") for each in parameters):
        manifest["variants"] = {"T": [_manifest.type_name(dtype) for dtype in dtypes]}
    return _probe(_write(manifest, function, reference, sys._getframe(1).f_globals.get("__name__", "")), backend, seed)


def _project_root() -> Path:
    here = Path.cwd()
    return next((folder for folder in [here, *here.parents]
                 if (folder / "kernelgraph.yaml").exists() or (folder / ".git").exists()), here)


def _write(manifest: dict[str, Any], function: Callable[..., Any], reference: Callable[..., Any], caller: str) -> Path:
    """It is kept, so that a finding can be replayed."""
    root = _project_root()
    cache = root / ".kernelgraph_cache"
    listed = [root / path for path in manifest.pop("files", [])]
    files = {}
    for role, callable in [("kernel", function), ("reference", reference)]:
        pickled, modules = pickling.dump(callable, caller)
        paths = {module: os.path.relpath(path, cache / "_") for module, path in modules.items() if root in path.parents}
        files[f"{role}.py"] = f"from {pickling.__name__} import load\n\n{role} = load({pickled!r}, {paths!r})\n"
        listed += [cache / "_" / path for path in paths.values()]
    manifest.update(python="kernel.py:kernel", reference={"python": "reference.py:reference"},
                    files=sorted({os.path.relpath(path, cache / "_") for path in listed}))
    files["check.probe.yaml"] = json.dumps(manifest, indent=2, ensure_ascii=False)
    folder = cache / f"{manifest['kernel']}-{hashlib.sha256(repr(files).encode()).hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in {cache / ".gitignore": "*\n", cache / "CACHEDIR.TAG": _CACHE_MARK,
                       **{folder / name: text for name, text in files.items()}}.items():
        # Another process may be probing the same.
        if not path.exists():
            draft = path.with_name(f"{path.name}.{os.getpid()}")
            draft.write_text(text, encoding="utf-8")
            draft.replace(path)
    return folder / "check.probe.yaml"


def _probe(manifest: Path, backend: str | None, seed: int) -> dict[str, Any]:
    __tracebackhide__ = True  # noqa: F841
    done = subprocess.run(
        [_program.path(), "probe", os.path.relpath(manifest), "--format", "json", "--seed", str(seed),
         *(["--backend", backend] if backend else [])],
        env={**os.environ, "KERNELGRAPH_PYTHON": sys.executable,
             "PYTHONPATH": os.pathsep.join(os.path.abspath(folder) for folder in sys.path)},
        capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode not in (0, 1, 2):
        raise CouldNotCheck(done.stderr.strip())
    receipt: dict[str, Any] = json.loads(done.stdout)
    if not receipt["rows"]:
        raise unittest.SkipTest(done.stderr.strip())
    manifest.with_name("receipt.json").write_text(done.stdout, encoding="utf-8")
    row = receipt["rows"][0]
    if done.returncode != 0:
        findings = [f"{each['finding']}: {each['message']}" + "".join(
            f"\n  {key}: {each[key]}" for key in ("case", "replay") if each[key]) for each in row["details"]]
        raise CheckFailed("\n".join(findings) or "its timing is not proven; see the receipt", receipt)
    for function in row.get("launched", []):
        file, _, name = function.rpartition("::")
        launches.count(row["environment"]["backend"], row["environment"]["device"],
                       file and os.path.join(manifest.parent, file), name)
    return receipt
