#!/usr/bin/env python3
"""Put a server with a million rows under load: 32 clients read its status while 8 hosts send new builds.

By default it sets the 99th percentile during ingest against that without. With --soak it shows instead how the
resident memory of the server moves. The exit code is 1 if a call fails or a figure misses its
target. It needs Debian's Python, with python3-grpcio.

The fleet's 125 builds are stored in SQLite, or with --database in an empty PostgreSQL database. The writers send a
new build every 2 seconds, which is 4,000 rows a second, and each build has declarations of its own.

By default the clients ask for all 19,000 cells without a pause. Three turns without ingest alternate with three
with it, for 60 seconds of each. The target is a 99th percentile within 3 times that without ingest.

With --soak the clients ask every 4 seconds, while others gate old builds at random, page through histories and
query kg:latest. The target is that resident memory stays within 5% from the end of the first third on, by a least-
squares line.
"""

import argparse
import hashlib
import itertools
import json
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import grpc
from common import Server, fleet_parser, generate_client, serving, started, write_fleet

BUILDS = 125
HOSTS = 8
Action = Callable[[], object]


def sha_of(build: int) -> str:
    """As the fleet names them."""
    return hashlib.sha1(f"build {build}".encode()).hexdigest()


class Fleet:
    """The calls of CI jobs and readers. Each thread has a connection of its own, to the next replica."""

    def __init__(self, replicas: list[Server], tree: Path) -> None:
        self.replicas = replicas
        self.addresses = itertools.cycle([replica.address for replica in replicas])
        self.local = threading.local()
        self.hosts = (tree / "evidence/kernels/REQUIRED_HOSTS").read_text()
        self.receipts = [path.read_bytes() for path in sorted((tree / "evidence/kernels/build-0000").iterdir())]
        self.next_builds = [itertools.count(BUILDS) for _ in self.receipts]
        self.newest = BUILDS - 1
        self.rows_sent = [0] * HOSTS
        self.rows = [len(json.loads(receipt)["rows"]) for receipt in self.receipts]
        self.kernel = json.loads(self.receipts[0])["rows"][0]["kernel"]

    def channel(self) -> Any:
        if not hasattr(self.local, "channel"):
            self.local.channel = grpc.insecure_channel(
                next(self.addresses),
                [("grpc.use_local_subchannel_pool", 1), ("grpc.max_receive_message_length", -1)])
        return self.local.channel

    def send(self, host: int) -> None:
        """One host's rows of its next build. The first host also gives the build declarations of its own."""
        from kernelgraph.v1 import ingest_pb2, ingest_pb2_grpc
        build = next(self.next_builds[host])
        sha = sha_of(build)
        files = {f"evidence/kernels/host-{host}.json": self.receipts[host].replace(sha_of(0).encode(), sha.encode())}
        if host == 0:
            files["evidence/kernels/REQUIRED_HOSTS"] = f"# build {build}\n{self.hosts}".encode()
            self.newest = build
        parts = [{"options": {"build": sha}}, *({"document": {"name": name, "content": files[name]}} for name in files),
                 {"commit": {}}]
        stub = ingest_pb2_grpc.IngestServiceStub(self.channel())
        [stored] = stub.Ingest((ingest_pb2.IngestRequest(**part) for part in parts), timeout=60).receipts
        if stored.outcome != stored.OUTCOME_ADDED:
            raise ValueError(f"{stored.document} was there already; the database has to be empty")
        self.rows_sent[host] += self.rows[host]

    def judge(self, **scope: object) -> None:
        """The call of `kernelgraph status`, which lists every cell."""
        from kernelgraph.v1 import query_pb2, query_pb2_grpc
        stub = query_pb2_grpc.QueryServiceStub(self.channel())
        answer = stub.Gate(query_pb2.GateRequest(scope=scope, page_size=100_000), timeout=60)
        # The fleet has faults in every build.
        if answer.exit_code != 1 or len(answer.cells) != 1000 * (2 * HOSTS + 3):
            raise ValueError(f"a wrong answer: exit code {answer.exit_code}, {len(answer.cells)} cells")

    def judge_any_build(self) -> None:
        self.judge(build=sha_of(random.randrange(self.newest)))

    def browse(self) -> None:
        """A kernel's history, the list of builds, and a query of the latest build."""
        from kernelgraph.v1 import query_pb2, query_pb2_grpc, sparql_pb2, sparql_pb2_grpc
        stub = query_pb2_grpc.QueryServiceStub(self.channel())
        stub.GetHistory(query_pb2.GetHistoryRequest(kernel=self.kernel, page_size=10), timeout=60)
        stub.ListBuilds(query_pb2.ListBuildsRequest(page_size=10), timeout=60)
        query = sparql_pb2.QueryRequest(
            query="SELECT ?row FROM kg:latest { ?row kern:cos ?cos FILTER (?cos < 0.9999) }")
        list(sparql_pb2_grpc.SparqlServiceStub(self.channel()).Query(query, timeout=60))


class Clients:
    """Threads that repeat their actions, and what they met."""

    def __init__(self) -> None:
        self.seconds: list[float] = []
        self.errors: list[Exception] = []

    @contextmanager
    def repeating(self, actions: list[Action], period: float = 0) -> Iterator[None]:
        """Each action starts once a period, or as soon as it has ended. Their starts are spread over it."""
        stop = threading.Event()

        def repeat(action: Action, due: float) -> None:
            while not stop.wait(due - time.monotonic()):
                start = time.monotonic()
                try:
                    action()
                    self.seconds.append(time.monotonic() - start)
                except (grpc.RpcError, ValueError) as error:
                    self.errors.append(error)
                due += period

        with ThreadPoolExecutor(len(actions)) as threads:
            running = [threads.submit(repeat, action, time.monotonic() + period * index / len(actions))
                       for index, action in enumerate(actions)]
            try:
                yield
            finally:
                stop.set()
        for thread in running:
            thread.result()

    def percentile(self, percent: int) -> float:
        return statistics.quantiles(self.seconds, n=100, method="inclusive")[percent - 1]

    def describe(self, name: str) -> None:
        print(f"{name:<22}{len(self.seconds):6} calls, {len(self.errors)} errors; "
              f"median {self.percentile(50) * 1000:5.0f} ms, 99th percentile {self.percentile(99) * 1000:5.0f} ms")
        for error in self.errors[:3]:
            print(f"  {error}")


def measure_latency(fleet: Fleet, args: argparse.Namespace) -> bool:
    quiet, busy, writers = Clients(), Clients(), Clients()
    readers: list[Action] = [partial(fleet.judge, newest=True)] * args.clients
    # They take turns, so that both meet the same disturbances.
    turns = 3
    for _ in range(turns):
        with quiet.repeating(readers):
            time.sleep(args.seconds / turns)
        with writers.repeating([partial(fleet.send, host) for host in range(HOSTS)], args.period), \
                busy.repeating(readers):
            time.sleep(args.seconds / turns)
    quiet.describe("status, no ingest")
    busy.describe("status, during ingest")
    writers.describe("ingest")
    ratio = busy.percentile(99) / quiet.percentile(99)
    print(f"{sum(fleet.rows_sent) / args.seconds:.0f} rows a second came in; "
          f"the 99th percentile is {ratio:.2f} times that without (target 3)")
    return ratio <= 3 and not (quiet.errors or busy.errors or writers.errors)


def soak(fleet: Fleet, args: argparse.Namespace) -> bool:
    readers, others, writers = Clients(), Clients(), Clients()
    times, sizes = [], []
    with writers.repeating([partial(fleet.send, host) for host in range(HOSTS)], args.period), \
            readers.repeating([partial(fleet.judge, newest=True)] * args.clients, 4), \
            others.repeating([fleet.judge_any_build, fleet.judge_any_build, fleet.browse], 5):
        start = time.monotonic()
        for second in range(1, args.soak + 1):
            time.sleep(max(0, start + second - time.monotonic()))
            times.append(second / 60)
            sizes.append(sum(replica.resident_bytes() for replica in fleet.replicas) / 1e6)
            if second % (shown := max(1, args.soak // 20)) == 0:
                print(f"{second:5} s {statistics.mean(sizes[-shown:]):6.0f} MB, at most {max(sizes[-shown:]):4.0f}; "
                      f"{sum(fleet.rows_sent):10,} more rows", flush=True)
    readers.describe("status")
    others.describe("old builds and graph")
    writers.describe("ingest")
    # The cache fills in the first third.
    warm = len(sizes) // 3
    slope = statistics.linear_regression(times[warm:], sizes[warm:]).slope
    drift = slope * (times[-1] - times[warm]) / statistics.mean(sizes[warm:])
    print(f"after the first third, memory moves by {slope:+.2f} MB a minute, "
          f"or {drift:+.1%} of its mean in all (target: at most +5%)")
    return drift <= 0.05 and not (readers.errors or others.errors or writers.errors)


def main() -> int:
    parser = fleet_parser(__doc__)
    parser.add_argument("--database", metavar="URL", help="an empty PostgreSQL database (default: SQLite)")
    parser.add_argument("--replicas", type=int, default=1, help="servers on that database (default: 1)")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--period", type=float, default=2, help="seconds from one build to the next (default: 2)")
    parser.add_argument("--seconds", type=float, default=60, help="of reading, with ingest and without (default: 60)")
    parser.add_argument("--soak", type=int, metavar="SECONDS", help="watch memory for so long")
    args = parser.parse_args()
    if args.replicas > 1 and not args.database:
        parser.error("--replicas needs --database")
    os.environ["no_grpc_proxy"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch) / "fleet"
        generate_client(scratch)
        write_fleet(args.shared / "workload", tree, BUILDS)
        with serving(tree, database=args.database) as server, ExitStack() as stack:
            others = [stack.enter_context(started(["--database", args.database])) for _ in range(args.replicas - 1)]
            print(f"{BUILDS} builds are stored, in {server.resident_bytes() / 1e6:.0f} MB of memory", flush=True)
            is_met = (soak if args.soak else measure_latency)(Fleet([server, *others], tree), args)
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
