#!/usr/bin/python3
"""Measure the dashboard's overview in Chromium, on the fleet workload at ten times its size.

Its peer is `kernelgraph status`, which shows the same table in a terminal. The exit code is 1 if the
overview takes over a second.
"""

import importlib
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import ROOT, fleet_parser, medians, write_fleet

# From the start of the navigation to the frame after the matrix, or a kernel's cells, were drawn.
NOTE_WHEN_USABLE = """
window.usable = new Promise((resolve) => new MutationObserver(() => {
  if (document.querySelector('[data-link=live] :is(.matrix td a, .host .cells)'))
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, {subtree: true, attributes: true}));
"""
# To the end of the matrix, at 3,000 pixels a second or so.
TIME_FRAMES = """
const done = arguments[0], gaps = [];
let last;
requestAnimationFrame(function step(now) {
  if (last) gaps.push(now - last);
  last = now;
  const before = scrollY;
  scrollBy(0, 50);
  if (scrollY === before) done(gaps);
  else requestAnimationFrame(step);
});
"""


def seconds_until_usable(browser: Any, url: str, rounds: int) -> list[float]:
    driver = browser.driver
    driver.set_script_timeout(300)
    driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": NOTE_WHEN_USABLE})
    loads = []
    for _ in range(rounds):
        driver.get("about:blank")
        driver.execute_cdp_cmd("Network.clearBrowserCache", {})
        driver.get(url)
        loads.append(driver.execute_async_script("usable.then(arguments[0])") / 1000)
        browser.settle()
    return loads


def measure(browser: Any, server: Any, build: str, rounds: int) -> bool:
    driver = browser.driver
    load = statistics.median(seconds_until_usable(browser, f"{server.url}/?build={build}", rounds))
    gaps = sorted(driver.execute_async_script(TIME_FRAMES))
    [status] = medians(rounds, lambda: server.run("status", "--build", build, expect=0))
    print(f"usable after {load:.2f} s with an empty cache; `status` takes {status:.2f} s; ratio {load / status:.1f}")
    print(f"{len(gaps)} frames to the end of the matrix: median "
          f"{statistics.median(gaps):.0f} ms, 95th percentile {gaps[len(gaps) * 95 // 100]:.0f} ms")
    return bool(load <= 1)


def main() -> int:
    parser = fleet_parser(__doc__)
    parser.add_argument("--fleet", type=Path, help="a fleet that is already written")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    sys.path.insert(0, str(ROOT / "tests" / "e2e"))
    harness, chromium = importlib.import_module("harness"), importlib.import_module("browser")

    with tempfile.TemporaryDirectory() as scratch, harness.Server(Path(scratch) / "data") as server:
        fleet = arguments.fleet or Path(scratch) / "fleet"
        if not arguments.fleet:
            write_fleet(arguments.shared / "workload", fleet, builds=125)
        server.run("ingest", fleet, expect=0)
        build = json.loads(server.http("/api/v1/pulse").text)["default_scope"]["build"]
        browser = chromium.Browser()
        try:
            return 0 if measure(browser, server, build, arguments.rounds) else 1
        finally:
            browser.driver.quit()


if __name__ == "__main__":
    sys.exit(main())
