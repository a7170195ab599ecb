#!/usr/bin/env python3
"""Measure the CPU's resolve_family against merely reading the same array.

The exit code is 1 if it misses its target at any size.

The target is 0.8 of the speed of reading.
"""

import subprocess
import sys
import tempfile

from common import ROOT

TARGET = 0.8


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        kernel, program = f"{scratch}/kernel.o", f"{scratch}/bench"
        compiler = ["c++", "-std=c++20", f"-I{ROOT}"]
        # The kernel gets the product's flags, and the bare read the best that this processor allows.
        subprocess.run([*compiler, "-O2", "-c", f"{ROOT}/ontology/verdicts/resolve_family.cc", "-o", kernel],
                       check=True)
        subprocess.run([*compiler, "-O3", "-march=native", f"{ROOT}/bench/resolve_family.cc", kernel, "-o", program],
                       check=True)
        lines = subprocess.run([program], check=True, capture_output=True, text=True).stdout.splitlines()
    missed = False
    for nodes, instructions, reading, resolving in map(str.split, lines):
        ratio = int(resolving) / int(reading)
        print(f"{ratio:6.2f}  {'ok' if ratio >= TARGET else 'MISSED':<6}  target {TARGET}  {int(nodes):,} nodes "
              f"with {instructions} ({int(resolving) / 1e9:.1f} GB/s / {int(reading) / 1e9:.1f} GB/s)")
        missed |= ratio < TARGET
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
