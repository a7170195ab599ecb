#!/usr/bin/env python3
"""Send a team's builds to a server at default settings, each with its gate, as fast as they are taken.

It sets memory, a gate's time and a start's time at the last build against those at the 30th; a build's way from
upload to verdict against a bare parse of its result files; and the log's size against theirs. The exit code is 1 if
a figure misses its target.

The server runs on SQLite. A build has 8 hosts with 20,000 tests and 500 benchmarks on each, 300 kernels and a git
checkout of 50,000 files; the server takes about one in 2 seconds. A time is the median of nine builds.

Targets: the last build costs at most 1.2 times the 30th, memory peaks below 1 GB, the way to a verdict takes at
most 10 times the bare parse, and a build on disk takes at most 0.1 of its result files.
"""

import argparse
import hashlib
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import BINARY, ROOT, Command, Figure, Server, fleet_parser, load_workload, report, run, started

EARLY = 30
SAMPLES = 9


class Team:
    """The workload's checkout and results, one build after the other."""

    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.workload = load_workload(args.shared / "workload" / "year.py")
        self.args, self.checkout, self.results = args, folder / "checkout", folder / "results"
        self.hosts = [f"host-{host}" for host in range(args.hosts)]
        self.builds = 0
        self.sha = ""
        first = argparse.Namespace(**vars(args), build=0, anywhere=False)
        self.workload.write_checkout(self.checkout, first, self.hosts)
        if not args.no_git:
            self.git("init", "-q", "-b", "main")
            self.git("add", "-A")

    def git(self, *arguments: str) -> str:
        # A year has a build every quarter of an hour.
        date = f"{1_700_000_000 + 864 * self.builds} +0000"
        return subprocess.check_output(
            ["git", "-C", self.checkout, "-c", "user.name=Team", "-c", "user.email=team@example.com", "-c", "gc.auto=0",
             *arguments], text=True, env={**os.environ, "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date})

    def advance(self) -> None:
        args, workload = self.args, self.workload
        # The first kernel never changes, so its results count for the whole year.
        for kernel in random.Random(self.builds).sample(range(1, args.kernels), args.edits):
            op = workload.name(kernel)
            workload.write(self.checkout / f"csrc/{op}/{op}.cu",
                           f"// build {self.builds}\n" + f"__global__ void {op}() {{}}\n" * 100)
        for host in self.hosts:
            rng = random.Random(f"{self.builds} {host}")
            workload.write(self.results / host / "tests.xml", workload.junit(args.tests, args.kernels, rng))
            workload.write(self.results / host / "bench.json", workload.benchmarks(args.benchmarks, args.kernels, rng))
        self.builds += 1
        if args.no_git:
            self.sha = hashlib.sha1(f"build {self.builds}".encode()).hexdigest()
        else:
            self.git("commit", "-qam", f"Build {self.builds}")

    def command(self, server: Server, verb: str = "gate", with_results: bool = True) -> Command:
        results = [f"{host}={self.results / host}" for host in self.hosts] if with_results else []
        # Without history no baseline is found, and times need one.
        without_git = ["--build", self.sha, *(["--checks", "parity"] if verb == "gate" else [])]
        return [BINARY, verb, self.checkout, *results, "--server", server.address, *(without_git if self.sha else [])]

    def result_files(self) -> list[Path]:
        return sorted(self.results.glob("*/*"))


def seconds_of(command: Command) -> float:
    start = time.perf_counter()
    run(command, 0)
    return time.perf_counter() - start


def start_seconds(log: list[str]) -> float:
    def start_once() -> float:
        start = time.perf_counter()
        with started(log):
            return time.perf_counter() - start
    return statistics.median(start_once() for _ in range(21))


def measure(args: argparse.Namespace, scratch: Path) -> Iterator[Figure]:
    team = Team(args, scratch)
    floor = scratch / "parse_results"
    run(["c++", "-std=c++20", "-O2", "-DNDEBUG", ROOT / "bench" / "parse_results.cc", "-lpugixml", "-o", floor], 0)
    data = scratch / "data"
    log = ["--database", args.database] if args.database else ["--data", str(data)]
    stages = []
    peak = 0
    began = time.perf_counter()
    for builds in (EARLY, args.builds):
        with started(log) as server:
            gates, from_upload, parses, resident = [], [], [], []
            while team.builds < builds - SAMPLES:
                team.advance()
                run(team.command(server), 0)
            while team.builds < builds:
                team.advance()
                # The checkout goes first. The gate sends it again, which takes as long as the second time here.
                first, again = (seconds_of(team.command(server, "ingest", with_results=False)) for _ in range(2))
                from_upload.append(seconds_of(team.command(server)) - again)
                gates.append(first + from_upload[-1])
                resident.append(server.resident_bytes())
                parses.append(seconds_of([floor, *team.result_files()]))
            peak = max(peak, server.resident_bytes("VmHWM"))
        start = start_seconds(log)
        with started(log) as server:
            cold = seconds_of(team.command(server, with_results=False))
        stages.append((statistics.median(resident), statistics.median(gates), start, cold))
        print(f"{builds} builds after {time.perf_counter() - began:.0f} s", flush=True)

    early, late = stages
    yield Figure("the server's peak memory in MB", peak / 1e6, 1000)
    yield Figure(f"its memory, late over early ({late[0] / 1e6:.0f} MB / {early[0] / 1e6:.0f} MB)",
                 late[0] / early[0], 1.2)
    for index, name in ((1, "an upload and its gate"), (2, "a start"), (3, "the first gate after a start")):
        yield Figure(f"{name}, late over early ({late[index]:.3f} s / {early[index]:.3f} s)",
                     late[index] / early[index], 1.2)
    taken, parse = statistics.median(from_upload), statistics.median(parses)
    yield Figure(f"upload to verdict over a bare parse ({taken:.3f} s / {parse:.3f} s)", taken / parse, 10)
    if not args.database:
        stored = sum(path.stat().st_size for path in data.iterdir()) / team.builds
        sent = sum(path.stat().st_size for path in team.result_files())
        yield Figure(f"a build on disk over its result files ({stored / 1e3:,.0f} kB / {sent / 1e3:,.0f} kB)",
                     stored / sent, 0.1)


def team_parser(description: str) -> argparse.ArgumentParser:
    parser = fleet_parser(description)
    for name, default in {"builds": 300, "kernels": 300, "hosts": 8, "tests": 20_000, "benchmarks": 500,
                          "files": 50_000, "edits": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default {default}")
    parser.add_argument("--no-git", action="store_true", help="send builds that have no history")
    return parser


def main() -> int:
    parser = team_parser(__doc__)
    parser.add_argument("--database", metavar="URL", help="an empty PostgreSQL database, in place of a data folder")
    args = parser.parse_args()
    if args.builds < EARLY + SAMPLES:
        parser.error(f"--builds has to be at least {EARLY + SAMPLES}")
    with tempfile.TemporaryDirectory() as scratch:
        return report(measure(args, Path(scratch)))


if __name__ == "__main__":
    sys.exit(main())
