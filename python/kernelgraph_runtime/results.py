"""Leaves each pytest session's JUnit XML and pytest-benchmark's timings in the folder of `kernelgraph run`.

They come beside any files that the user asked for. A note there has the session's arguments, with those from its
settings, and says whether it stopped early.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
import uuid
from typing import Any, Callable

import pytest

FOLDER = "KERNELGRAPH_RESULTS"
OPTIONS = "PYTEST_ADDOPTS"
first: Callable[[Callable[..., None]], Callable[..., None]] = pytest.hookimpl(tryfirst=True)


class KernelgraphRecorder:
    def __init__(self, folder: str, arguments: list[str]) -> None:
        self.folder, self.arguments, self.session = folder, arguments, uuid.uuid4().hex
        self.stopped = ""
        self.has_started = False

    def path(self, name: str, ending: str) -> str:
        return os.path.join(self.folder, f"{name}-{self.session}{ending}")

    def note(self, stopped: str) -> None:
        with open(self.path("pytest", ".note"), "w", encoding="utf-8") as file:
            json.dump({"arguments": self.arguments, "stopped": stopped}, file)

    @first
    def pytest_configure(self, config: Any) -> None:
        if getattr(config.option, "xmlpath", "no such option") is None:
            config.option.xmlpath = self.path("pytest", ".xml")

    def pytest_sessionstart(self) -> None:
        self.has_started = True
        self.note("pytest did not reach its end")

    def pytest_keyboard_interrupt(self) -> None:
        self.stopped = "pytest was interrupted"

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if session.shouldfail or session.shouldstop or exitstatus in (2, 3, 4):
            self.stopped = self.stopped or "pytest stopped early"

    def pytest_unconfigure(self, config: Any) -> None:
        if not self.has_started:
            return
        # Whatever goes wrong here must not change how pytest ends.
        try:
            self.save_tests(config)
            self.save_timings(config)
            self.note(self.stopped)
        except Exception as error:
            self.note(f"pytest's results could not be saved: {error}")

    def save_tests(self, config: Any) -> None:
        for plugin in config.pluginmanager.get_plugins():
            if type(plugin).__name__ == "LogXML" and plugin.logfile != self.path("pytest", ".xml"):
                shutil.copyfile(plugin.logfile, self.path("pytest", ".xml"))

    def save_timings(self, config: Any) -> None:
        """Not by --benchmark-json, which would replace the user's own, and warn if no benchmark ran."""
        session = getattr(config, "_benchmarksession", None)
        if session is None or not any(session.benchmarks):
            return
        report = config.hook.pytest_benchmark_generate_json(
            config=config, benchmarks=session.benchmarks, include_data=False, commit_info={},
            machine_info={"node": os.uname().nodename})
        with open(self.path("timings", ".json"), "w", encoding="utf-8") as file:
            json.dump(report, file, default=str)


def record_if_asked(early_config: Any, args: list[str]) -> None:
    folder = os.environ.get(FOLDER)
    if not folder:
        return
    # This flag is for a pytest that cannot see the plugin. Here it would outrank the project's own settings.
    fallback = "--junitxml=" + os.path.join(folder, "pytest")
    args[:] = [argument for argument in args if argument != fallback]
    early_config.pluginmanager.register(KernelgraphRecorder(folder, list(map(str, args))))

    # A pytest that this one starts, as a worker or from a test, has no results of its own to report.
    before = {name: os.environ[name] for name in (FOLDER, OPTIONS) if name in os.environ}
    early_config.add_cleanup(lambda: os.environ.update(before))
    del os.environ[FOLDER]
    os.environ[OPTIONS] = shlex.join(word for word in shlex.split(before.get(OPTIONS, "")) if word != fallback)
