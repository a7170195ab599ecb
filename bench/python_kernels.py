#!/usr/bin/env python3
"""Times a probe of examples/triton in the interpreter, and what the pytest plugin adds to a suite.

It needs the Python that scripts/prepare-python makes.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import BINARY, ROOT, Command, Figure, medians, report, run

PYTHON = ROOT / "build/python/bin/python"
# Small launches, so that the plugin's work for each test and tensor weighs as much as it can.
SUITE = """
import pytest, torch
from reference import gated_softplus as reference
from softplus import gated_softplus

@pytest.mark.parametrize("n", range(1, 3001, 10))
def test_softplus(n):
    inputs = [torch.randn(n, requires_grad=True) for _ in range(2)]
    results = [function(*inputs) for function in (gated_softplus, reference)]
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(result.sum(), inputs) for result in results))
"""


def figures(folder: Path) -> Iterator[Figure]:
    example = ROOT / "examples/triton"
    os.environ.update(KERNELGRAPH_PYTHON=str(PYTHON), TRITON_INTERPRET="1", PYTHONPATH=f"{example}:{ROOT / 'python'}")
    probing: Command = [BINARY, "probe", example / "softplus.probe.yaml", "--backend", "interpreter"]
    probe, imports = medians(3, lambda: run(probing, 0), lambda: run([PYTHON, "-c", "import torch, triton"], 0))
    yield Figure(f"seconds for the probe, which is {probe / imports:.1f} times importing PyTorch and Triton", probe, 20)
    (folder / "test_suite.py").write_text(SUITE)
    plain: Command = [PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider", folder]
    alone, watched = medians(11, lambda: run(plain, 0),
                             lambda: run([*plain, "-p", "kernelgraph_runtime.plugin", "--kernelgraph"], 0))
    yield Figure(f"300 tests with the plugin, over their {alone:.1f} s without", watched / alone, 1.1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(report(figures(Path(scratch))))
