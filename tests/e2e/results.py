"""Writes small result files, and the checkouts that they are of."""

import itertools
import json
from pathlib import Path

RUNS = itertools.count()
ENDINGS = {"pass": "", "fail": '<failure message="1 != 2"/>', "skip": '<skipped message="no FP8"/>',
           "xfail": '<skipped type="pytest.xfail"/>'}


def junit(*passing, **endings):
    """Names are SUITE.TEST, or for keywords SUITE_TEST. As with real tools, no two runs have the same text."""
    cases = [(name, "pass") for name in passing] + [(name.replace("_", ".", 1), how) for name, how in endings.items()]
    lines = [f'<testcase classname="{name.partition(".")[0]}" name="{name.partition(".")[2]}">{ENDINGS[how]}</testcase>'
             for name, how in cases]
    return "\n".join([f'<testsuites><testsuite name="run" time="{next(RUNS)}">', *lines, "</testsuite></testsuites>\n"])


def benchmarks(**times):
    """Google Benchmark's JSON; K_8 is K/8, and a time of None is an error."""
    rows = [{"name": name.replace("_", "/"), "real_time": time or 0, "cpu_time": 1, "time_unit": "us",
             **({"error_occurred": True, "error_message": "no memory"} if time is None else {})}
            for name, time in times.items()]
    return json.dumps({"context": {"date": next(RUNS)}, "benchmarks": rows}, indent=1)


def nvbench(**microseconds_by_device):
    states = [{"name": f"Device={index}", "device": index, "summaries": [
        {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": str(time / 1e6)}]}]}
        for index, time in enumerate(microseconds_by_device.values())]
    devices = [{"id": index, "name": name} for index, name in enumerate(microseconds_by_device)]
    return json.dumps({"meta": {"argv": [next(RUNS)]}, "devices": devices,
                       "benchmarks": [{"name": "K", "states": states}]}, indent=1)


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def checkout(folder, kernel, hosts=("h",), source="", **more):
    """With the kernel k, whose entry is `kernel`, and the file k.cu."""
    write(f"{folder}/k.cu", source)
    write(f"{folder}/kernelgraph.yaml",
          json.dumps({"schema": "kernelgraph/v1", "hosts": hosts, "kernels": {"k": kernel}, **more}, indent=1))
    return folder


def given(folder, files, *before):
    """Writes each text, or (HOST, text), and returns the arguments that name them."""
    arguments = []
    for index, file in enumerate(files):
        host, text = file if isinstance(file, tuple) else ("h", file)
        path = write(f"{folder}/{folder}{index}.out", text)
        arguments += [*before, f"{host}={path}" if host else path]
    return arguments


TESTED = {"checks": ["parity"], "tests": ["K.*"]}
TIMED = {"checks": ["timing"], "benchmarks": ["K"]}
SOURCED = {**TESTED, "sources": ["k.cu"]}
ALLOWED = [{"tests": "K.b", "reason": "no FP8"}]
GPUS = {"h": {"device": "H1*"}, "g": {"device": "G*"}}
ONE_RUN, FAST_RUN = junit("K.a"), benchmarks(K=100)
WAIVER = {"kernel": "k", "reason": "later", "expires": "2999-01-01"}
