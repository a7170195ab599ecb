"""Small probed kernels, and real workers for them."""

import csv
import json
import os
from pathlib import Path

import pytest
from harness import Daemon, tree

SOURCE = """#include "{header}"
kernel void k(global const uint* x, global uint* y, int n) {{
  const int i = get_global_id(0);
  if (i >= n) return;
  volatile uint busy = x[i];
  for (int step = 0; step < STEPS; ++step) busy = busy * 1664525u + 1013904223u;
  {store};
}}
"""


def add_kernel(folder, name, header="steps.h", store="y[i] = x[i]", **more):
    """A kernel that copies its input, after as many idle steps as its header says."""
    (folder / f"{name}.cl").write_text(SOURCE.format(header=header, store=store))
    if not (folder / header).exists():
        (folder / header).write_text("#define STEPS 1\n")
    (folder / f"{name}.probe.yaml").write_text(json.dumps({
        "schema": "kernelgraph-probe/v1", "kernel": name, "entry": "k", "opencl": f"{name}.cl",
        "params": [{"name": "x", "type": "const uint*", "length": "n"}, {"name": "y", "type": "uint*", "length": "n"},
                   {"name": "n", "type": "int"}],
        "launch": {"items": "n", "group": 32},
        "cases": [{"sizes": {"n": 3}, "given": {"x": [1, 2, 3]}, "expect": {"y": [1, 2, 3]}}], **more}))


def project(name="project", hosts=("one",), kernels=("a",), **more):
    folder = tree(Path(name), json.dumps({"schema": "kernelgraph/v1", "hosts": hosts}))
    for kernel in kernels:
        add_kernel(folder, kernel, **more)
    return folder


def worker(server, host="one", *flags, backend="opencl", **options):
    return Daemon(["worker", "--server", server.address, "--host", host, "--backend", backend, *flags],
                  "working for ", **options)


def jobs_of(api, build="", project=""):
    """Oldest first."""
    request = api.ListJobsRequest(project=project, build=build, page_size=100_000)
    return list(reversed(api.jobs.ListJobs(request, timeout=60).jobs))


def shared_cases(*folders):
    """The rows of their EXPECTED.tsv, as a test's parameters."""
    cases = Path(os.environ.get("KERNELGRAPH_SHARED", "absent")) / "cases"
    if not cases.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason="KERNELGRAPH_SHARED is not set"))]
    return [pytest.param({**row, "manifest": cases / folder / row["manifest"]}, id=f"{folder}/{row['manifest']}")
            for folder in folders
            for row in csv.DictReader((cases / folder / "EXPECTED.tsv").read_text().splitlines(), delimiter="\t")]
