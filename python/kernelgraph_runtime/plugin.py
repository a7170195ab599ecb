"""The pytest plugin. `kernelgraph run` switches it on, and so does `pytest --kernelgraph`.

What it sees of a test goes into the test's properties, and so into JUnit XML and from xdist's workers to their leader.
"""

from __future__ import annotations

import os
from typing import Any, Callable, Iterator

import pytest

from . import launches
from .comparisons import Comparisons
from .importing import after_import
from .poison import poison_empty_tensors
from .results import first, record_if_asked

FINDING = "kernelgraph.finding"
around: Callable[[Callable[..., Any]], Callable[..., Any]] = pytest.hookimpl(hookwrapper=True)


class KernelgraphWatcher:
    def __init__(self) -> None:
        self.comparisons = Comparisons()
        self.findings: dict[str, str] = {}
        launches.watch()
        after_import("numpy", self.comparisons.watch_numpy)
        after_import("numpy.testing", self.comparisons.watch_numpy_testing)
        after_import("torch", self.comparisons.watch_torch)
        after_import("torch", poison_empty_tensors)

    def pytest_runtest_logstart(self) -> None:
        self.comparisons.begin()

    @around
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Iterator[None]:
        if call.when == "call":
            finding = self.comparisons.finding(expects_zeros=item.get_closest_marker("expects_zeros") is not None)
            if finding and (call.excinfo is None or finding.startswith("unwritten")):
                item.user_properties.append((FINDING, finding))
            worst_last = sorted(self.comparisons.passed, key=lambda each: each.error)
            if compared := {each.place: str(each) for each in worst_last}:
                item.user_properties.append(("kernelgraph.comparisons", "; ".join(compared.values())))
            if launched := launches.flush():
                item.user_properties.append(("kernelgraph.launches", " ".join(launched)))
        yield

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.findings.update({report.nodeid: value for name, value in report.user_properties if name == FINDING})

    def pytest_unconfigure(self) -> None:
        launches.flush()

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.findings:
            terminalreporter.section("kernelgraph")
        for test, finding in self.findings.items():
            terminalreporter.line(f"{test}: {finding}")


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--kernelgraph", action="store_true",
                     help="poison torch.empty, and report comparisons that zeros would pass")


def pytest_configure(config: Any) -> None:
    config.addinivalue_line("markers", "expects_zeros: this test is meant to expect zeros")
    if config.option.kernelgraph and not config.pluginmanager.has_plugin("kernelgraph-watcher"):
        config.pluginmanager.register(KernelgraphWatcher(), "kernelgraph-watcher")


@first
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    # Before any conftest.py, which may take its own references to the functions that are watched.
    if "--kernelgraph" in args or launches.LIST in os.environ:
        early_config.pluginmanager.register(KernelgraphWatcher(), "kernelgraph-watcher")
    record_if_asked(early_config, args)
