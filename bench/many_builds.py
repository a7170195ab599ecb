#!/usr/bin/env python3
"""Send a year's number of small builds to one server and 30 to another, each with its gate, and compare the two.

The builds go straight over gRPC, with commits that are made up, since to start git and the command would take
most of the time. It needs Debian's Python, with python3-grpcio. The exit code is 1 if a figure misses its target.

Each build is a commit on main. One kernel never changes, so its results count all year. The two servers are timed
in turns, and the target for each ratio is 1.2.
"""

import hashlib
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import grpc
from common import Figure, Server, fleet_parser, generate_client, load_workload, medians, report, started

EARLY, SAMPLES = 30, 21
KERNELS, TESTS, HOST = 8, 40, "host"


def sha_of(build: int) -> str:
    return hashlib.sha1(str(build).encode()).hexdigest()


class Team:
    def __init__(self, workload: Any, data: Path, has_history: bool) -> None:
        self.workload, self.log, self.has_history = workload, ["--data", str(data)], has_history
        self.builds = 0
        self.files = {"csrc/common/common.h": ""}
        for op in map(workload.name, range(KERNELS)):
            self.files |= {f"csrc/{op}/{op}.cu": "", f"tests/test_{op}.py": ""}

    def connect(self, server: Server) -> None:
        self.server = server
        self.channel = grpc.insecure_channel(server.address)

    def upload(self, sha: str) -> Iterator[dict[str, Any]]:
        options: dict[str, Any] = {"build": sha, "replace_declarations": True}
        if self.has_history:
            parents = [sha_of(self.builds - 1)] if self.builds > 1 else []
            commit = {"sha": sha, "parents": parents, "time": {"seconds": 1_700_000_000 + 864 * self.builds}}
            options |= {"commits": [commit], "branch": {"name": "main", "kind": "KIND_SHOWN_MAIN"}}
        yield {"options": options}
        settings = self.workload.settings(KERNELS, [HOST], False)
        yield {"document": {"name": "kernelgraph.yaml", "content": settings.encode()}}
        yield from ({"dependency": {"name": name, "content": text.encode()}} for name, text in self.files.items())
        if self.has_history:
            tracked = "".join(f"{name}\0{text}\0" for name, text in self.files.items())
            yield {"document": {"name": ".git/tracked-files"}}
            yield {"dependency": {"name": ".git/tracked-files/0", "content": tracked.encode()}}
        rng = random.Random(self.builds)
        for name, text in (("tests.xml", self.workload.junit(TESTS, KERNELS, rng)),
                           ("bench.json", self.workload.benchmarks(KERNELS, KERNELS, rng))):
            yield {"document": {"name": name, "host": HOST, "content": text.encode()}}
        yield {"commit": {}}

    def send_and_gate(self) -> None:
        from kernelgraph.v1 import ingest_pb2, ingest_pb2_grpc, query_pb2, query_pb2_grpc
        self.builds += 1
        # The first kernel never changes, so its results count for the whole year.
        op = self.workload.name(1 + self.builds % (KERNELS - 1))
        self.files[f"csrc/{op}/{op}.cu"] = f"// build {self.builds}"
        sha = sha_of(self.builds)
        parts = [ingest_pb2.IngestRequest(**part) for part in self.upload(sha)]
        ingest_pb2_grpc.IngestServiceStub(self.channel).Ingest(iter(parts))
        # Without history no baseline is found, and times need one.
        gate = query_pb2_grpc.QueryServiceStub(self.channel).Gate(query_pb2.GateRequest(
            scope={"build": sha}, record=True, checks=[] if self.has_history else ["CHECK_PARITY"]))
        if gate.exit_code != 0:
            sys.exit(f"build {self.builds} is not proven: {gate}")

    def start(self, and_gate: bool = False) -> None:
        with started(self.log) as server:
            if and_gate:
                self.connect(server)
                self.send_and_gate()
                self.channel.close()


def measure(teams: list[Team], builds: int) -> Iterator[Figure]:
    def compare(name: str, actions: Iterator[Any]) -> Figure:
        early, late = medians(SAMPLES, *actions)
        return Figure(f"{name}, late over early ({late * 1000:.1f} ms / {early * 1000:.1f} ms)", late / early, 1.2)

    with ExitStack() as servers:
        began = time.perf_counter()
        sizes = []
        for team, count in zip(teams, (EARLY, builds)):
            team.connect(servers.enter_context(started(team.log)))
            while team.builds < count:
                team.send_and_gate()
            # At once, since the system takes the pages of its code from a server that is idle for long.
            sizes.append(team.server.resident_bytes() / 1e6)
        print(f"{builds:,} builds after {time.perf_counter() - began:.0f} s", flush=True)
        early, late = sizes
        yield Figure(f"memory, late over early ({late:.0f} MB / {early:.0f} MB)", late / early, 1.2)
        yield compare("an upload and its gate", (team.send_and_gate for team in teams))
    yield compare("a start and a stop", (team.start for team in teams))
    yield compare("the same with an upload and its gate", (partial(team.start, True) for team in teams))


def main() -> int:
    parser = fleet_parser(__doc__)
    parser.add_argument("--builds", type=int, default=36_500)
    parser.add_argument("--no-git", action="store_true", help="send builds that have no history")
    args = parser.parse_args()
    os.environ["no_grpc_proxy"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as scratch:
        generate_client(scratch)
        workload = load_workload(args.shared / "workload" / "year.py")
        teams = [Team(workload, Path(scratch, name), not args.no_git) for name in ("early", "late")]
        return report(measure(teams, args.builds))


if __name__ == "__main__":
    sys.exit(main())
