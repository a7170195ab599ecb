"""Copies of the examples to alter, and small libraries."""

import json
import shutil
import subprocess
from pathlib import Path

from harness import ROOT, run

FIXTURES = ROOT / "tests/kernels/fixtures"


def replace(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def example(name):
    return Path(shutil.copytree(ROOT / "examples" / name, name, ignore=shutil.ignore_patterns("build")))


def parity_of(*arguments, expect):
    return json.loads(run("probe", *arguments, "--format", "json", expect=expect).stdout)["rows"][0]


def compile_library(path, text, *flags):
    subprocess.run(["cc", "-O1", "-shared", "-fPIC", "-x", "c", "-", "-x", "none", *flags, "-o", path],
                   input=text, text=True, check=True)


def doubler(body="y[i] = 2 * x[i];", python="return 2 * x", folder="k", **more):
    """A library that doubles its input, and a NumPy reference, with either's statement replaced."""
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    compile_library(folder / "k.so", "#include <assert.h>\n#include <stdlib.h>\n"
                    f"void twice(const float* x, float* y, int n) {{ for (int i = 0; i < n; ++i) {{ {body} }} }}")
    (folder / "r.py").write_text("import os, time\nimport numpy as np\nfrom kernelgraph_probe import serve\n"
                                 f"def twice(x, n):\n    {python}\nserve(twice)\n")
    manifest = {"schema": "kernelgraph-probe/v1", "kernel": "k", "library": "k.so", "call": "twice",
                "reference": {"command": "python3 r.py"}, "sizes": {"n": "1..40"},
                "params": [{"name": "x", "type": "const float*", "length": "n"},
                           {"name": "y", "type": "float*", "length": "n"}, {"name": "n", "type": "int"}], **more}
    (folder / "k.probe.yaml").write_text(json.dumps(manifest, indent=1))
    return folder / "k.probe.yaml"
