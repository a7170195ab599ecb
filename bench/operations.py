#!/usr/bin/env python3
"""Run the scripts of cases/operations that compare times. The exit code is 1 if one fails."""

import subprocess
import sys

from common import BINARY, fleet_parser

CASES = ["gate_grows_with_history", "patterns_times_tests", "sources_walk_per_pattern"]


def main() -> int:
    folder = fleet_parser(__doc__).parse_args().shared / "cases" / "operations"
    codes = [subprocess.run([sys.executable, "-B", folder / f"{name}.py", BINARY], check=False).returncode
             for name in CASES]
    return int(any(codes))


if __name__ == "__main__":
    sys.exit(main())
