#!/usr/bin/env python3
"""Time a whole `kernelgraph probe` of each kernel in the zoo, with warm caches, and say where it goes."""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

from common import BINARY


def measure(manifest: Path, backend: str) -> dict[str, float]:
    """Milliseconds by phase. The rest is starting the program, and ending it and its children."""
    command = [str(BINARY), "probe", str(manifest), "--backend", backend, "--deadline", "1", "--build", "0",
               "--format", "json"]
    start = time.monotonic()
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    total = 1000 * (time.monotonic() - start)
    if done.returncode > 2:
        raise SystemExit(f"{manifest} could not be probed")
    phases = json.loads(done.stdout)["rows"][0]["phases_ms"]
    return {**phases, "rest": total - sum(phases.values()), "total": total}


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:28}" + "".join(f"{cell:>11}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("--backend", choices=["cuda", "opencl"], default="opencl")
    args = parser.parse_args()
    probes: list[dict[str, float]] = []
    for manifest in sorted(args.zoo.glob("*/*.probe.yaml")):
        measure(manifest, args.backend)  # fills the caches
        probes.append(measure(manifest, args.backend))
        if len(probes) == 1:
            print_row("ms", list(probes[0]))
        name = f"{manifest.parent.name}/{manifest.name.removesuffix('.probe.yaml')}"
        print_row(name, [f"{value:.0f}" for value in probes[-1].values()])
    if not probes:
        raise SystemExit(f"{args.zoo} holds no manifests")
    print_row("median", [f"{statistics.median(probe[key] for probe in probes):.0f}" for key in probes[0]])


if __name__ == "__main__":
    main()
