#!/usr/bin/env python3
"""Time the refusal of input past each limit of docs/limits.md, by running the cases of its test.

A time is from the start of the command or call to its end; for a stream, from its last piece.
The exit code is 1 if any misses the target.

Each case runs under a cap of 1 GiB on memory, and the target is a second. A JUnit file whose rows pass 256 MiB of
text can miss it: that limit is found by reaching it, and a virtual machine can take a second to hand out so much
memory for the first time.
"""

import os
import subprocess
import sys
import tempfile
from xml.etree import ElementTree

from common import ROOT

TARGET_SECONDS = 1.0


def main() -> int:
    with tempfile.NamedTemporaryFile() as report:
        subprocess.run([sys.executable, "-m", "pytest", "tests/e2e/test_limits.py", f"--junitxml={report.name}",
                        "-o", "junit_family=xunit1"], cwd=ROOT, check=True, stdout=sys.stderr,
                       env={**os.environ, "KERNELGRAPH_FULL": "1"})
        times = sorted((float(door.attrib["value"]), door.attrib["name"], case.attrib["name"].partition("[")[2][:-1])
                       for case in ElementTree.parse(report.name).iter("testcase") for door in case.iter("property"))
    for seconds, door, case in times:
        print(f"{seconds:6.2f} s  {'ok' if seconds <= TARGET_SECONDS else 'MISSED':<6}  {door:<7}  {case}")
    return int(times[-1][0] > TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
