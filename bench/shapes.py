#!/usr/bin/env python3
"""Validate an export of the fleet against the shipped shapes: with kernelgraph, npm's shacl-engine and Jena.

Jena is Debian's libapache-jena-java. Each is timed as a whole command, and with a shape that costs nothing, which
leaves its start and its reading; the difference is its validation. The exit code is 1 if their results differ, or if
our validation is not 20 times faster than both.

Each command counts at its best run, and all three give 430 results. Our validation is a small difference, so it is
good to about one digit. Nearly all of our command is the reading of 55 MB of N-Triples, which the gate's check
`policy` does not need.
"""

import json
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from common import BINARY, ROOT, Command, fleet_parser, write_fleet

PEER = ROOT / "bench" / "shacl_peer"
SHAPES = ROOT / "ontology/facts/shapes.ttl"
FREE_SHAPE = "@prefix sh: <http://www.w3.org/ns/shacl#> . <urn:s> sh:targetNode <urn:n> ; sh:nodeKind sh:IRI ."
BUILD = "b4d6403b"
TARGET = 20


def output_of(command: Command) -> str:
    """A validator's exit code may be its verdict."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(f"{command[:2]} printed nothing: {done.stderr}")
    return done.stdout


def jena_class_path(scratch: Path) -> str:
    """Debian has moved Jena's copy of Xerces but not that copy's messages, without which it cannot start."""
    with zipfile.ZipFile("/usr/share/java/jena-core.jar") as jar:
        jar.extractall(scratch, [name for name in jar.namelist() if name.endswith(".properties")])
    needed = output_of(["apt-cache", "depends", "--recurse", "--important", "--installed", "libapache-jena-java"])
    packages = [line for line in needed.splitlines() if line.startswith("lib") and line.endswith("-java")]
    jars = [path for path in output_of(["dpkg", "-L", *packages]).split()
            if path.startswith("/usr/share/java/") and path.endswith(".jar")
            and (not any(name in path for name in ["slf4j", "logback", "log4j"]) or "slf4j-api" in path)]
    return ":".join([str(scratch / "org/apache/jena/ext"), *jars])


def best_times(rounds: int, command: Callable[[Path], Command], free: Path) -> tuple[float, float, str]:
    """The whole command's seconds, those of its validation, and its report. A difference needs the least noise."""
    times: dict[Path, list[float]] = {free: [], SHAPES: []}
    for _ in range(rounds):
        for shapes, taken in times.items():
            start = time.perf_counter()
            report = output_of(command(shapes))
            taken.append(time.perf_counter() - start)
    return min(times[SHAPES]), min(times[SHAPES]) - min(times[free]), report


def main() -> int:
    parser = fleet_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="of each peer; ours gets eight times as many")
    args = parser.parse_args()
    if not (PEER / "node_modules").exists():
        output_of(["npm", "--prefix", PEER, "ci", "--ignore-scripts"])

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        fleet, export, free = scratch / "fleet", scratch / "fleet.nt", scratch / "free.ttl"
        write_fleet(args.shared / "workload", fleet)
        export.write_text(output_of([BINARY, "export", fleet, "--build", BUILD]))
        free.write_text(FREE_SHAPE)
        jena: Command = ["java", "-cp", jena_class_path(scratch), "shacl.shacl", "validate", "--data", export]
        whole, alone, report = best_times(
            8 * args.rounds, lambda shapes: [BINARY, "validate", export, "--shapes", shapes, "--format", "json"], free)
        peers = {"shacl-engine": best_times(args.rounds, lambda shapes: ["node", PEER / "validate.js", shapes, export],
                                            free),
                 "Jena": best_times(args.rounds, lambda shapes: [*jena, "--shapes", shapes], free)}

    found = Counter((result["kernel"], result["shape"]) for result in json.loads(report)["results"])
    theirs = Counter((unquote(node.split("/symbol/")[1]), shape.replace("urn:kernelgraph:", "kg:"))
                     for node, shape in json.loads(peers["shacl-engine"][2])["results"])
    if found != theirs or found.total() != peers["Jena"][2].count("ValidationResult"):
        sys.exit("the validators disagree")
    print(f"{found.total()} results; kernelgraph takes {whole:.2f} s, of which validation {alone:.3f} s")
    for name, (peer_whole, peer_alone, _) in peers.items():
        print(f"{name} takes {peer_whole:.1f} s ({peer_whole / whole:.0f} times ours), of which validation "
              f"{peer_alone:.1f} s ({peer_alone / alone:.0f} times ours, of {TARGET} required)")
    return int(not 0 < TARGET * alone <= min(peer_alone for _, peer_alone, _ in peers.values()))


if __name__ == "__main__":
    sys.exit(main())
