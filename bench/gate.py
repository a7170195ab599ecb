#!/usr/bin/env python3
"""Measure the gate on the fleet workload, at its usual size and at ten times that.

Each figure is a ratio within this run. The exit code is 1 if one misses its target.

The fleet is 27 MB of JSON. A time is the median of 21 runs of the whole command, in alternation. The gate uses both
cores and judges all rows. The bare parse reads each file with RapidJSON on one thread and keeps nothing. Memory is
the server's resident size after an export has made it build the graph. It is divided by the v1 triples alone,
though the graph has the kg: ones too. "One more file" sends 1,000 rows of a new build and gates that build, with
one `gate FILE --build --server`.

Targets: the gate takes at most 2 times the bare parse. At ten times the size, the gate takes at most 12 times as
long, one more file at most 2 times as long, and a triple at most 50 bytes.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from common import BINARY, Figure, Server, fleet_parser, medians, report, run, serving, write_fleet


def count_v1_triples(server: Server) -> int:
    """The export makes the server build its graph, which it then keeps."""
    with subprocess.Popen([BINARY, "export", "--server", server.address], stdout=subprocess.PIPE) as export:
        assert export.stdout is not None
        count = sum(b"<urn:kernelgraph:" not in line for line in export.stdout)
    if export.returncode != 0:
        sys.exit("the export failed")
    return count


def new_builds(tree: Path, count: int) -> list[tuple[Path, str]]:
    """One host's receipts, again under each of some new shas."""
    text = (tree / "evidence/kernels/build-0000/host-00.json").read_text()
    builds = []
    for number in range(count):
        sha = hashlib.sha1(f"later build {number}".encode()).hexdigest()
        path = tree.parent / f"later-{number}.json"
        path.write_text(text.replace(json.loads(text)["sha"], sha))
        builds.append((path, sha))
    return builds


def add_and_gate(server: Server, builds: Iterator[tuple[Path, str]]) -> None:
    path, sha = next(builds)
    run([BINARY, "gate", path, "--build", sha, "--server", server.address], 1)


def measure(workload: Path, scratch: Path, rounds: int) -> Iterator[Figure]:
    small, large, floor = scratch / "small", scratch / "large", scratch / "parse_floor"
    run(["c++", "-std=c++20", "-O2", "-DNDEBUG", workload / "parse_floor.cc", "-o", floor], 0)
    write_fleet(workload, small)
    write_fleet(workload, large, builds=125)

    parse, gate, large_gate = medians(rounds, partial(run, [floor, small], 0),
                                      partial(run, [BINARY, "gate", small], 1),
                                      partial(run, [BINARY, "gate", large], 1))
    yield Figure(f"gate over a bare parse ({gate:.3f} s / {parse:.3f} s)", gate / parse, 2)
    yield Figure(f"gate at ten times the size ({large_gate:.2f} s / {gate:.3f} s)", large_gate / gate, 12)

    with serving(small) as near, serving(large) as far:
        triples = count_v1_triples(far)
        resident = far.resident_bytes()
        yield Figure(f"resident bytes a triple ({resident / 1e6:.0f} MB / {triples:,})", resident / triples, 50)
        builds = new_builds(small, rounds)
        few, many = medians(rounds, partial(add_and_gate, near, iter(builds)),
                            partial(add_and_gate, far, iter(builds)))
        yield Figure(f"one more file and its gate, large over small ({many:.3f} s / {few:.3f} s)", many / few, 2)


def main() -> int:
    parser = fleet_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return report(measure(args.shared / "workload", Path(scratch), args.rounds))


if __name__ == "__main__":
    sys.exit(main())
