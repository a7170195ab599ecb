"""What the benchmarks share: the binary, the fleet, a server, and a fair way to time."""

import argparse
import importlib.util
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "build" / "kernelgraph"
Command = list[str | Path]


@dataclass
class Server:
    address: str
    http_address: str
    pid: int

    def resident_bytes(self, field: str = "VmRSS") -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) * 1024


@dataclass
class Figure:
    name: str
    value: float
    most: float


def report(figures: Iterable[Figure]) -> int:
    """Prints each as it comes, and gives the exit code."""
    missed = False
    for figure in figures:
        mark = "ok" if figure.value <= figure.most else "MISSED"
        print(f"{figure.value:7.2f}  {mark:<6}  target {figure.most:<4}  {figure.name}", flush=True)
        missed |= figure.value > figure.most
    return int(missed)


def run(command: Command, expected: int) -> None:
    code = subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode
    if code != expected:
        sys.exit(f"{command} exited with {code}, not {expected}")


def fleet_parser(description: str | None) -> argparse.ArgumentParser:
    """For a benchmark that writes the fleet."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shared", type=Path, default=os.environ.get("KERNELGRAPH_SHARED", ROOT.parent / "shared"),
                        help="the folder that has workload/")
    return parser


def load_workload(script: Path) -> Any:
    spec = importlib.util.spec_from_file_location("workload", script)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.dont_write_bytecode = True
    spec.loader.exec_module(module)
    return module


def write_fleet(workload: Path, tree: Path, builds: int | None = None) -> None:
    run([sys.executable, workload / "fleet.py", tree, *(["--builds", str(builds)] if builds else [])], 0)


def medians(rounds: int, *actions: Callable[[], object]) -> list[float]:
    """Seconds for each action. They take turns, so that all meet the same disturbances."""
    times: list[list[float]] = [[] for _ in actions]
    for _ in range(rounds):
        for action, taken in zip(actions, times):
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


@contextmanager
def started(flags: Sequence[str]) -> Iterator[Server]:
    command: Command = [BINARY, "serve", "--listen", "127.0.0.1:0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout is not None
            address, url = (process.stdout.readline().split()[-1] for _ in range(2))
            yield Server(address, url.removeprefix("http://"), process.pid)
        finally:
            process.terminate()


@contextmanager
def serving(tree: Path, database: str | None = None) -> Iterator[Server]:
    """With the tree ingested."""
    with started(["--database", database] if database else ["--data", f"{tree}-data"]) as server:
        run([BINARY, "ingest", tree, "--server", server.address], 0)
        yield server


def generate_client(folder: str) -> None:
    """Makes it importable as kernelgraph.v1."""
    subprocess.run(["protoc", f"-I{ROOT}/proto", f"--python_out={folder}", f"--grpc_python_out={folder}",
                    "--plugin=protoc-gen-grpc_python=/usr/bin/grpc_python_plugin",
                    *(ROOT / "proto").rglob("*.proto")], check=True)
    sys.path.insert(0, folder)
