"""The process in which a probe calls a kernel. Its requests and replies are JSON, in the frames of base/channel.h."""

from __future__ import annotations

import ctypes
import json
import os
import signal
import struct
import sys
from typing import TYPE_CHECKING, Any, Callable

from .findings import CannotRun
from .importing import explain, is_users
from .libraries import Libraries

if TYPE_CHECKING:
    from .runner import Runner

_HEADER = struct.Struct("=QQ")
_CHANNEL = 3
_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(ctypes.c_uint64), ctypes.c_void_p)


class _SignalAction(ctypes.Structure):
    _fields_ = [("handler", _Handler), ("mask", ctypes.c_ulong * 16), ("flags", ctypes.c_int),
                ("restorer", ctypes.c_void_p)]


def _fault_handler(runner: Runner, send: Callable[[dict[str, Any]], None]) -> _SignalAction:
    """Python's own handlers are told no address, and run only once native code has returned."""

    def report(number: int, about: Any, context: Any) -> None:
        address = about[2]  # si_addr
        block = runner.arena.block_near(address)
        send({"finding": "crash", "message": "touched memory far from any tensor", "is_last": True} if block is None
             else {"finding": "out-of-bounds", "message": str(block.overrun("touched", address - block.address)),
                   "is_last": True})
        os._exit(1)

    with_information = 4  # SA_SIGINFO
    return _SignalAction(handler=_Handler(report), flags=with_information)


def _defines_triton_kernels() -> bool:
    interface = getattr(sys.modules.get("triton.runtime.jit"), "KernelInterface", None)
    spaces = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    return interface is not None and any(
        issubclass(type(value), interface) for space in spaces if is_users(space.get("__file__") or "<")
        for value in list(space.values()))


def main() -> None:
    libc = ctypes.CDLL(None)
    libc.prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
    os.set_inheritable(_CHANNEL, False)
    requests, replies = open(_CHANNEL, "rb"), open(_CHANNEL, "wb", closefd=False)

    def send(reply: dict[str, Any]) -> None:
        body = json.dumps(reply).encode()
        replies.write(_HEADER.pack(0, len(body)) + body)
        replies.flush()

    runner = None
    while header := requests.read(_HEADER.size):
        request = json.loads(requests.read(_HEADER.unpack(header)[1]))
        try:
            if runner is None:
                from .runner import Runner  # So that a missing package is an answer too.
                runner = Runner(sys.argv[1], int(sys.argv[2]), sys.argv[3])
                libraries = Libraries()
                on_fault = _fault_handler(runner, send)
            if "load" in request:
                send({"function": runner.load(request["load"]), "has_triton": _defines_triton_kernels(),
                      "uuid": runner.uuid()})
                continue
            if "libraries" in request:
                send({"library": libraries.with_kernels()})
                continue
            libc.sigaction(signal.SIGSEGV, ctypes.byref(on_fault), None)  # A compiler may have set its own.
            send(runner.call(request))
        except CannotRun as error:
            send({"error": str(error)})
        except (Exception, SystemExit) as error:
            send({"error": explain(error)})
