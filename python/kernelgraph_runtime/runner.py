"""Runs a kernel's calls for the device in kernels/backends/python, which draws no values and judges none.

The probe lays each buffer out in a file that both processes map. A call works on copies at the same offsets in this
process's own pages, on whichever device, and all is copied back with its guard bytes.
"""

from __future__ import annotations

import mmap
import time
from typing import Any, Callable

import torch
from torch.utils._pytree import tree_leaves

from . import stand_ins
from .allocations import GuardedAllocations
from .arena import Arena, Block
from .calling import Parameter, as_results, differentiate, named
from .dtypes import DTYPES
from .findings import CannotRun, Finding
from .importing import after_import, explain, load
from .triton_hooks import TritonHooks, is_beyond_interpreter


def _dtype(parameter: Parameter) -> Any:
    return getattr(torch, DTYPES[parameter["type"]])


def _checked(parameter: Parameter, value: Any, device: Any) -> Any:
    name, shape = parameter["name"], tuple(parameter["shape"])
    if not isinstance(value, torch.Tensor):
        raise Finding("mismatch", f"it returned a {type(value).__name__} for `{name}`, and not a tensor")
    if value.dtype != _dtype(parameter):
        raise Finding("mismatch", f"`{name}` is {value.dtype}, expected {_dtype(parameter)}")
    if (tuple(value.shape) if parameter["has_shape"] else (value.numel(),)) != shape:
        raise Finding("mismatch", f"`{name}` has the shape {tuple(value.shape)}, expected {shape}")
    if value.device != device:
        raise Finding("mismatch", f"`{name}` is on {value.device}, expected {device}")
    return value


def _has_own_tensor(result: Any, arguments: list[Any]) -> bool:
    storages = {each.untyped_storage().data_ptr() for each in arguments if isinstance(each, torch.Tensor)}
    return any(isinstance(each, torch.Tensor) and each.untyped_storage().data_ptr() not in storages
               for each in tree_leaves(result))


class Runner:
    def __init__(self, backend: str, index: int, architecture: str) -> None:
        """With an `architecture`, Triton's kernels are compiled for it and never launched."""
        self._backend, self._only_compiles = backend, bool(architecture)
        self.device = torch.device("cuda", index) if backend == "cuda" and not architecture else torch.device("cpu")
        if self.device.type == "cuda":
            if not torch.cuda.is_available():
                raise CannotRun(f"PyTorch {torch.__version__} cannot use this machine's GPU; install a build for CUDA, "
                                "or pass --backend interpreter or --backend cpu")
            torch.cuda.set_device(index)
            torch.zeros(1, device=self.device)  # This makes the context.
        elif backend != "cpu":
            stand_ins.answer_for_a_gpu(architecture or "sm_80")
            stand_ins.claim_to_be_on_a_gpu()
        self.arena = Arena(self.device)
        self._allocations = GuardedAllocations(self.arena)
        self._hooks = TritonHooks(backend, self._only_compiles, self.arena, self._allocations)
        after_import("triton", self._hooks.install)
        if backend == "interpreter":
            stand_ins.interpret_floats()
            stand_ins.interpret_libdevice()
        self._functions: list[Callable[..., Any]] = []
        self._memories: dict[int, tuple[Any, Block]] = {}

    def load(self, target: dict[str, Any]) -> int:
        self._functions.append(load(target))
        return len(self._functions) - 1

    def uuid(self) -> list[int]:
        """Of the GPU, to ask who else uses it."""
        return list(torch.cuda.get_device_properties(self.device).uuid.bytes) if self.device.type == "cuda" else []

    def call(self, request: dict[str, Any]) -> dict[str, Any]:
        parameters, is_timed = request["arguments"], request["is_timed"]
        values = self._copy_in(parameters)
        self._hooks.begin(None if is_timed else request["configuration"], request["deadline"])
        self._allocations.prepare(request["round"], request["edge"], {
            _dtype(each): bytes(each["poison"]) for each in parameters if "poison" in each})
        reply: dict[str, Any] = {}
        try:
            if is_timed:
                reply["seconds"] = self._time(request, values)
            else:
                with self._allocations:
                    results = self._run(request, values)
                self._copy_out(parameters, values, results)
                del results
                self._allocations.check()
        except Finding as finding:
            reply = {"finding": finding.kind, "message": str(finding)}
        except (Exception, SystemExit) as error:
            reply = self._blame(error)
        return {**reply, "launched": sorted(self._hooks.launched), "configurations": self._hooks.choices,
                "configuration": " and ".join(dict.fromkeys(self._hooks.chosen))}

    def _blame(self, error: BaseException) -> dict[str, Any]:
        if isinstance(error, (ImportError, MemoryError, torch.cuda.OutOfMemoryError)):
            raise CannotRun(explain(error))
        if is_beyond_interpreter(error):
            return {"finding": "untried", "message": f"the interpreter cannot run it: {explain(error)}"}
        if type(error).__name__ == "CompilationError":
            return {"finding": "compile-error", "message": f"it does not compile\n{explain(error)}"}
        # After a fault on the device, its context is of no more use.
        is_last = self.device.type == "cuda" and "CUDA" in str(error)
        if is_last and "illegal memory access" in str(error):
            return {"finding": "out-of-bounds", "message": "touched memory outside its tensors", "is_last": True}
        return {"finding": "crash", "message": f"raised {explain(error)}", "is_last": is_last}

    def _run(self, request: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
        parameters = request["arguments"]
        returned = named(parameters, "returned")

        def forward() -> dict[str, Any]:
            function = self._functions[request["function"]]
            arguments = [values[each["name"]] for each in named(parameters, "argument")]
            result = function(*arguments)
            if not returned and _has_own_tensor(result, arguments):
                raise CannotRun("it returns a tensor that nothing would check; state that with `returns`, or in a "
                                "manifest as a parameter that is `returned`")
            results = as_results(result, [each["name"] for each in returned])
            return {each["name"]: _checked(each, results[each["name"]], self.device) for each in returned}

        results = differentiate(parameters, values, forward)
        self._synchronize()
        return results

    def _time(self, request: dict[str, Any], values: dict[str, Any]) -> float:
        """By the host's clock, since a caller pays for the Python too."""
        self._synchronize()
        start = time.perf_counter()
        if request["is_of_nothing"]:
            self._synchronize()
            return time.perf_counter() - start
        results = self._run(request, values)
        seconds = time.perf_counter() - start
        self._copy_out(request["arguments"], values, results)
        return seconds

    def _synchronize(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize()

    def _copy_in(self, parameters: list[Parameter]) -> dict[str, Any]:
        for number in set(self._memories) - {each.get("memory") for each in parameters}:
            self.arena.give_back(self._memories.pop(number)[1])
        values = {}
        for each in parameters:
            if "memory" not in each:
                values[each["name"]] = float(each["value"]) if isinstance(each["value"], str) else each["value"]
                continue
            if each["memory"] not in self._memories:
                with open(each["file"], "r+b") as file:
                    shared = torch.frombuffer(mmap.mmap(file.fileno(), 0), dtype=torch.uint8)
                self._memories[each["memory"]] = shared, self.arena.take(len(shared))
            shared, block = self._memories[each["memory"]]
            values[each["name"]] = self.arena.place(block, each["offset"], each["name"], _dtype(each), each["shape"],
                                                    each["strides"])
            block.bytes[block.around()] = shared[block.around()]
        return values

    def _copy_out(self, parameters: list[Parameter], values: dict[str, Any], results: dict[str, Any]) -> None:
        for name, result in results.items():
            values[name].copy_(result.detach().reshape(values[name].shape))
        for number in {each["memory"] for each in parameters if "memory" in each}:
            shared, block = self._memories[number]
            shared[block.around()] = block.bytes[block.around()]
