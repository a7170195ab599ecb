#!/usr/bin/env python3
"""Measure the workload's SPARQL queries over HTTP, against Virtuoso and Oxigraph in the same run.

It needs Debian's virtuoso-opensource-7-bin, and a Python with conda-forge's pyoxigraph. The exit code is 1 if
a figure misses its target or the engines' rows differ.

kernelgraph and Virtuoso are asked over HTTP and answer in TSV; Oxigraph runs inside this process. The peers hold
the fleet's 1,183,358 v1 triples, and kernelgraph its kg: ones too. In the order of docs/performance.md, the queries
give 12, 15, 479, 20, 8, 86, 2 and 3 rows. A time is the median of 21 runs, or of 5 for a peer. Virtuoso's times
vary by up to a factor of two. The time to the first answer starts from the fleet's JSON.

The target is to be 25 times faster than the better peer of each query, by geometric mean.
"""

import argparse
import csv
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from common import BINARY, fleet_parser, medians, run, serving, write_fleet


def url_of(query: Path) -> str:
    return "/sparql?" + urlencode({"query": query.read_text(), "format": "tsv"})


def fetch(connection: HTTPConnection, url: str) -> bytes:
    """Just what the script for Virtuoso times."""
    connection.request("GET", url)
    response = connection.getresponse()
    text = response.read()
    if response.status != 200:
        sys.exit(text.decode())
    return text


def answers_of(tree: Path, queries: list[Path], rounds: int) -> list[tuple[bytes, float]]:
    """Each with its time in ms."""
    with serving(tree) as server, closing(HTTPConnection(server.http_address)) as connection:
        return [(fetch(connection, url), 1000 * medians(rounds, partial(fetch, connection, url))[0])
                for url in map(url_of, queries)]


def rows_of(tsv: bytes) -> list[list[str]]:
    """Without what the engines spell differently: Virtuoso gives six digits, and quotes IRIs."""
    def plain(field: str) -> str:
        text = field.split("^^")[0].strip("<>")
        return f"{float(text):.5e}" if re.fullmatch(r"-?[0-9.]+([eE][-+]?[0-9]{1,3})?", text) else text

    return sorted([plain(field) for field in row] for row in csv.reader(tsv.decode().splitlines()[1:], delimiter="\t"))


def write_v1_triples(tree: Path, path: Path) -> None:
    with subprocess.Popen([BINARY, "export", tree], stdout=subprocess.PIPE) as export, path.open("wb") as out:
        assert export.stdout is not None
        out.writelines(line for line in export.stdout if b"<urn:kernelgraph:" not in line)


def peer(python: str, script: Path, triples: Path) -> Any:
    return json.loads(subprocess.check_output([python, script, triples, "--runs", "5", "--limit", "10",
                                               "--results", triples.parent / script.stem]))


def measure(args: argparse.Namespace, scratch: Path) -> Iterator[tuple[str, bool]]:
    workload = args.shared / "workload"
    queries = sorted((workload / "queries").glob("*.rq"))
    small, large = scratch / "small", scratch / "large"
    write_fleet(workload, small)
    write_fleet(workload, large, builds=125)
    write_v1_triples(small, scratch / "v1.nt")
    peers = {"oxigraph_peer": peer(args.oxigraph_python, workload / "oxigraph_peer.py", scratch / "v1.nt"),
             "virtuoso_peer": peer(sys.executable, workload / "virtuoso_peer.py", scratch / "v1.nt")}

    [first] = medians(5, partial(run, [BINARY, "query", small, "-f", queries[0]], 0))
    load = peers["oxigraph_peer"]["load_s"]
    yield f"from JSON to the first answer {first:.2f} s: {first / load:.2f} of Oxigraph's {load} s", first < load / 4

    # One server at a time, as for the peers.
    answers, larger = (answers_of(tree, queries, args.rounds) for tree in (small, large))
    speedups = []
    for query, (tsv, ours), (_, tenfold) in zip(queries, answers, larger):
        rows = rows_of(tsv)
        times = {name: answer["queries"][query.stem]["ms"] for name, answer in peers.items()
                 if answer["queries"][query.stem]}
        same = all(rows == rows_of((scratch / name / f"{query.stem}.tsv").read_bytes()) for name in times)
        speedups.append(min(times.values()) / ours)
        yield (f"{query.stem}: {len(rows)} rows{'' if same else ', NOT THE SAME'}, {ours:.2f} ms, "
               f"{speedups[-1]:.1f} times faster than the better of {times}; ten times the size "
               f"{tenfold:.2f} ms, {tenfold / ours:.1f} times as long"), \
            same and speedups[-1] >= 1 and tenfold <= 12 * ours
    mean = statistics.geometric_mean(speedups)
    yield f"geometric mean: {mean:.1f} times faster", mean >= 25


def main() -> int:
    parser = fleet_parser(__doc__)
    parser.add_argument("--oxigraph-python", default=sys.executable)
    parser.add_argument("--rounds", type=int, default=21)
    args = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for line, holds in measure(args, Path(scratch)):
            print(f"{'ok' if holds else 'MISSED':<6}  {line}", flush=True)
            missed |= not holds
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
