#!/usr/bin/env python3
"""Validate an export of the fleet against the shipped shapes, with kernelgraph and with npm's shacl-engine.

Both have to give the same results. The exit code is 1 if ours is not 20 times faster.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "build" / "kernelgraph"
PEER = ROOT / "bench" / "shacl_peer"
BUILD = "b4d6403b"
TARGET = 20


def timed(*command: str | Path, expected: int = 0) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != expected:
        sys.exit(f"{command} exited with {done.returncode}, not {expected}")
    return time.perf_counter() - start, done.stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=os.environ.get("KERNELGRAPH_SHARED", ROOT.parent / "shared"),
                        help="the folder that has workload/")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if not (PEER / "node_modules").exists():
        timed("npm", "--prefix", PEER, "ci", "--ignore-scripts")

    ours: list[float] = []
    theirs: list[float] = []
    theirs_alone: list[float] = []
    with tempfile.TemporaryDirectory() as scratch:
        fleet, export = Path(scratch) / "fleet", Path(scratch) / "fleet.nt"
        timed(sys.executable, args.shared / "workload/fleet.py", fleet)
        export.write_text(timed(BINARY, "export", fleet, "--build", BUILD)[1])
        for _ in range(args.rounds):
            seconds, our_report = timed(BINARY, "validate", export, "--format", "json", expected=1)
            ours.append(seconds)
            seconds, their_report = timed("node", PEER / "validate.js", ROOT / "ontology/shapes.ttl", export)
            theirs.append(seconds)
            theirs_alone.append(json.loads(their_report)["seconds"])

    found = Counter((result["kernel"], result["shape"]) for result in json.loads(our_report)["results"])
    if found != Counter((unquote(node.split("/symbol/")[1]), shape.replace("urn:kernelgraph:", "kg:"))
                        for node, shape in json.loads(their_report)["results"]):
        sys.exit("the two validators disagree")
    print(f"both give the same {found.total()} results")
    whole, peer, peer_alone = (statistics.median(times) for times in [ours, theirs, theirs_alone])
    print(f"{peer / whole:6.1f}  {'ok' if peer / whole >= TARGET else 'MISSED':<6}  target {TARGET}  "
          f"the whole command, from the same file ({peer:.1f} s / {whole:.2f} s)")
    print(f"of the peer's time, {peer_alone:.1f} s are validation and the rest is reading")
    return int(peer / whole < TARGET)


if __name__ == "__main__":
    sys.exit(main())
