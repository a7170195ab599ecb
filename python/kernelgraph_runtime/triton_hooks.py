"""What a probe changes in Triton: it notes launches, picks configurations, and checks the interpreter's accesses."""

from __future__ import annotations

import copy
import time
import traceback
from typing import Any, Callable

import numpy as np

from .allocations import GuardedAllocations
from .arena import Arena
from .findings import CannotRun, Finding
from .importing import explain, root_cause, shown

# Triton's autotuner passes over a configuration that ends in one of these.
_REFUSALS = {"OutOfResources", "CompileTimeAssertionFailure", "PTXASError"}


def _is_refusal(error: BaseException) -> bool:
    frames = traceback.extract_tb(root_cause(error).__traceback__)
    return type(error).__name__ in _REFUSALS or any("static_assert" in frame.name for frame in frames)


def is_beyond_interpreter(error: BaseException) -> bool:
    """Whether the interpreter failed on something that a GPU would run."""
    cause = root_cause(error)
    signs = ["Did you forget to add @triton.jit", "only 0-dimensional arrays can be converted"]
    return cause is not error and (isinstance(cause, NotImplementedError) or any(sign in str(cause) for sign in signs))


class TritonHooks:
    def __init__(self, backend: str, only_compiles: bool, arena: Arena, allocations: GuardedAllocations) -> None:
        self._backend, self._only_compiles, self._arena, self._allocations = backend, only_compiles, arena, allocations
        self.begin(None, 0)

    def begin(self, choice: int | None, seconds: float) -> None:
        """Before a call. `choice` picks a configuration of each autotuned kernel; None leaves that to Triton."""
        self._choice, self._seconds, self._call_start = choice, seconds, time.monotonic()
        self.launched: set[str] = set()
        self.choices = 1
        self.chosen: list[str] = []

    def install(self, triton: Any) -> None:
        self._wrap(triton.runtime.Autotuner, "run", self._tune)
        if self._backend != "interpreter":
            return self._wrap(triton.runtime.JITFunction, "run", self._launch)
        from triton.runtime.interpreter import InterpretedFunction, InterpreterBuilder
        self._wrap(InterpretedFunction, "run", self._interpret)
        self._wrap(InterpreterBuilder, "set_grid_idx", self._start_program)
        self._check_accesses(InterpreterBuilder, "create_masked_load", "read", lambda *args: args[:2])
        self._check_accesses(InterpreterBuilder, "create_masked_store", "wrote", lambda *args: (args[0], args[2]))
        self._check_accesses(InterpreterBuilder, "create_atomic_rmw", "wrote", lambda *args: (args[1], args[3]))
        self._check_accesses(InterpreterBuilder, "create_atomic_cas", "wrote", lambda *args: (args[0], None))

    @staticmethod
    def _wrap(owner: Any, name: str, hook: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        setattr(owner, name, lambda this, /, *args, **kwargs: hook(original, this, args, kwargs))

    def _note_launch(self, kernel: Any, options: dict[str, Any]) -> None:
        if not options.get("warmup"):
            self.launched.add(f"{shown(kernel.fn.__code__.co_filename)}::{kernel.fn.__name__}")

    def _launch(self, run: Any, kernel: Any, args: Any, kwargs: Any) -> Any:
        if self._backend == "cpu":
            raise CannotRun(f"it launches the Triton kernel `{kernel.fn.__name__}`, which the back end cpu cannot run; "
                            "use cuda or interpreter")
        self._note_launch(kernel, kwargs)
        if not self._only_compiles:
            return run(kernel, *args, **kwargs)
        try:
            return run(kernel, *args, **{**kwargs, "warmup": True})
        except Exception as error:
            if _is_refusal(error):
                raise
            raise Finding("compile-error", f"`{kernel.fn.__name__}` does not compile\n{explain(error)}") from None

    def _interpret(self, run: Any, kernel: Any, args: Any, kwargs: Any) -> Any:
        self._launch_start, self._programs = time.monotonic(), 0
        try:
            with self._allocations.paused(), np.errstate(all="ignore"):
                return run(kernel, *args, **kwargs)
        finally:
            if self._programs > 0:
                self._note_launch(kernel, kwargs)

    def _start_program(self, start: Any, builder: Any, args: Any, kwargs: Any) -> None:
        """Gives up a call that is too large to interpret. Only a single program that does not end is a fault."""
        now = time.monotonic()
        spent = now - self._launch_start
        x, y, z = builder.grid_dim
        left = spent * (x * y * z / self._programs - 1) if spent > 1 and self._programs > 0 else 0
        if now - self._call_start + left > self._seconds:
            raise Finding("untried", f"the interpreter would take more than {self._seconds:g} s for one call\n"
                          "Probe it on a GPU, lower `sizes`, or raise `deadline`.")
        self._programs += 1
        start(builder, *args, **kwargs)

    def _check_accesses(self, builder: Any, name: str, verb: str, operands: Callable[..., Any]) -> None:
        def access(original: Any, this: Any, args: Any, kwargs: Any) -> Any:
            pointers, mask = operands(*args)
            addresses = pointers.data
            if mask is not None:
                addresses = addresses[np.broadcast_to(mask.data, addresses.shape).astype(bool, copy=False)]
            self._arena.check(verb, addresses.ravel(), max(pointers.get_element_ty().primitive_bitwidth // 8, 1))
            return original(this, *args, **kwargs)

        self._wrap(builder, name, access)

    def _tune(self, run: Any, tuner: Any, args: Any, kwargs: Any) -> Any:
        if self._choice is None or len(tuner.configs) == 1:
            return run(tuner, *args, **kwargs)
        own = copy.copy(tuner)
        own.nargs, own.perf_model = dict(zip(own.arg_names, args)), None
        configs = list(own.prune_configs(kwargs))
        if self._backend == "interpreter":  # It knows nothing of warps and stages.
            configs = list({repr((config.kwargs, config.pre_hook)): config for config in configs}.values())
        self.choices = max(self.choices, len(configs) + 1)
        own.early_config_prune, own.cache, own.cache_results = None, {}, False
        # The last choice tunes, as a first call does. That runs the kernel several times on the same tensors.
        own.do_bench = lambda launch, **options: [launch(), [0.0] * 3][1]
        first = self._choice % (len(configs) + 1)
        candidates = (configs[first:] + configs[:first])
        for config in candidates:
            own.configs = [config, config] if first == len(configs) else [config]
            self.chosen.append(f"while `{own.base_fn.__name__}` is being tuned" if first == len(configs) else
                               f"in the configuration {_describe(config)} of `{own.base_fn.__name__}`")
            try:
                result = run(own, *args, **kwargs)
                tuner.best_config = own.best_config
                return result
            except Exception as error:
                if config is candidates[-1] or not _is_refusal(error):
                    raise
                self.chosen.pop()


def _describe(config: Any) -> str:
    return " ".join(f"{name}={value}" for name, value in {**config.kwargs, "num_warps": config.num_warps}.items())
