#!/usr/bin/env python3
"""Time 100,000 launches of an empty OpenCL kernel, observed and not. Observing may cost 5%.

It runs itself under `kernelgraph run`, and from there starts the same program with and without the layer in turns.

A launch takes a few microseconds on PoCL, so this is the worst case. A time is the median of the turns, and a
ratio is the median of the turns' ratios. The figures leave out what `run` does before and after its command.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import BINARY, ROOT, Command

LAUNCHES = 100_000
MOST_RATIO = 1.05


def seconds_of(command: Command, environment: dict[str, str]) -> tuple[float, float]:
    """On the clock, and of the processor."""
    def processor() -> float:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime

    start, start_processor = time.perf_counter(), processor()
    subprocess.run(command, env=environment, check=True)
    return time.perf_counter() - start, processor() - start_processor


def compare(program: Path, rounds: int) -> bool:
    observed = dict(os.environ)
    if "KERNELGRAPH_OPENCL_LAUNCHES" not in observed:
        sys.exit("launches are not being observed")
    plain = {name: value for name, value in observed.items() if name not in ("OPENCL_LAYERS", "OCL_ICD_FILENAMES")}
    command: Command = [program, f"first={LAUNCHES}"]
    seconds_of(command, plain)  # fills the driver's cache
    pairs = []
    for turn in range(rounds):
        order = [plain, observed][::-1 if turn % 2 else 1]
        pairs.append([seconds_of(command, environment) for environment in order][::-1 if turn % 2 else 1])
    ratios = []
    for column, name in enumerate(["on the clock", "of the processor"]):
        without, with_layer = ([pair[side][column] for pair in pairs] for side in range(2))
        ratios.append(statistics.median(b / a for a, b in zip(without, with_layer)))
        print(f"{name}: {statistics.median(with_layer):.3f} s observed and {statistics.median(without):.3f} s not; "
              f"median ratio {ratios[-1]:.3f}, of the minimums {min(with_layer) / min(without):.3f}", flush=True)
    return max(ratios) < MOST_RATIO


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--program", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.program:
        return 0 if compare(args.program, args.rounds) else 1
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/program"
        subprocess.run(["c++", "-std=c++20", "-O2", ROOT / "tests/kernels/launches/opencl_program.cc",
                        "-l:libOpenCL.so.1", "-o", program], check=True)
        Path(folder, "kernelgraph.yaml").write_text("schema: kernelgraph/v1\n")
        inner: Command = [sys.executable, Path(__file__).resolve(), "--program", program, "--rounds", str(args.rounds)]
        done = subprocess.run([BINARY, "run", "--build", "0", "--out", "out", "--", *inner], cwd=folder, check=False)
        counted = sum(launches["count"] for record in Path(folder).glob("out/*/run.json")
                      for launches in json.loads(record.read_text())["launches"])
    if counted != args.rounds * LAUNCHES:
        sys.exit(f"{counted:,} launches were counted, of {args.rounds * LAUNCHES:,}")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
