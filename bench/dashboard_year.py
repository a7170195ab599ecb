#!/usr/bin/python3
"""Send a team's builds to a server, and then measure the dashboard's front page and a kernel's page in Chromium.

Their peers are `kernelgraph status` and `kernelgraph why`. The exit code is 1 if a page takes over a second.
"""

import argparse
import importlib
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import BINARY, ROOT, Command, Figure, report, run, started
from dashboard import seconds_until_usable
from year import Team, seconds_of, team_parser

ROUNDS = 7


def measure(args: argparse.Namespace, scratch: Path) -> Iterator[Figure]:
    team = Team(args, scratch)
    sys.path.insert(0, str(ROOT / "tests" / "e2e"))
    kernel = team.workload.name(1)
    with started(["--data", str(args.data or scratch / "data")]) as server:
        while team.builds < args.builds:
            team.advance()
            run(team.command(server), 0)
        browser = importlib.import_module("browser").Browser()
        with browser.driver:
            for name, page, peer in [("the front page", "?project=year", ["status"]),
                                     ("a kernel's page", f"kernel?project=year&id={kernel}", ["why", kernel])]:
                url = f"http://{server.http_address}/{page}"
                loads = seconds_until_usable(browser, url, ROUNDS)
                start = time.perf_counter()
                browser.open(url)
                whole = time.perf_counter() - start
                command: Command = [BINARY, *peer, "--server", server.address, "--project", "year"]
                terminal = statistics.median(seconds_of(command) for _ in range(ROUNDS))
                load = statistics.median(loads)
                yield Figure(f"seconds until {name} is usable (first {loads[0]:.2f}; whole {whole:.2f}; "
                             f"{load / terminal:.1f} times `{peer[0]}`)", load, 1)


def main() -> int:
    parser = team_parser(__doc__)
    parser.add_argument("--data", type=Path, help="a folder that keeps the builds, for another run with --builds 0")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return report(measure(args, Path(scratch)))


if __name__ == "__main__":
    sys.exit(main())
