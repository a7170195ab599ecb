"""Probes of Triton and PyTorch functions, through the real packages."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, A, report, run, states
from probes import worker
from real_kernels import example, parity_of, replace
from results import write

pytestmark = pytest.mark.usefixtures("torch_python")
FIXTURES = ROOT / "tests/kernels/python"
ROWS = list(csv.DictReader((FIXTURES / "EXPECTED.tsv").read_text().splitlines(), delimiter="\t"))


def fixture(function, more=""):
    shutil.copy(FIXTURES / "kernels.py", ".")
    return write(Path("k.probe.yaml"), (FIXTURES / "template.yaml").read_text().replace("FUNCTION", function) + more)


def plain(kernel="return 2 * x", reference="return 2 * x", more=""):
    """A manifest of two functions without Triton."""
    write(Path("k.py"), f"import os, time, torch\ndef f(x):\n    {kernel}\n")
    write(Path("r.py"), f"def f(x):\n    {reference}\n")
    text = (FIXTURES / "template.yaml").read_text()
    return write(Path("k.probe.yaml"), text.replace("kernels.py:FUNCTION", "k.py:f").replace(
        "kernels.py:reference", "r.py:f") + more)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["function"])
def test_a_fixture_gets_its_verdict(row):
    found = parity_of(fixture(row["function"]), "--backend", row["backends"].split(",")[-1],
                      expect=["pass", "fail", "unproven"].index(row["verdict"]))
    assert row["findings"] in found["findings"] if row["findings"] else found["findings"] == []


def test_a_finding_in_a_layout_replays():
    manifest = fixture("ignores_strides")
    replay = "rows=3,cols=33/drawn/7/sliced:x"
    detail = parity_of(manifest, "--replay", replay, expect=1)["details"][0]
    assert detail["case"] == "rows=3 cols=33, x sliced" and detail["replay"].endswith(replay)


@pytest.mark.parametrize("functions, said", [
    ({"kernel": "import absent_package"}, "ModuleNotFoundError: No module named 'absent_package'"),
    ({"kernel": "return ("}, "k.py:f cannot be loaded: SyntaxError"),
    ({"reference": "return 1 / 0"}, "ZeroDivisionError: division by zero\nr.py:2, in f: return 1 / 0")])
def test_what_is_not_the_kernels_fault_is_exit_4(functions, said):
    assert said in run("probe", plain(**functions), expect=4).stderr


def test_a_python_without_pytorch_is_exit_4(monkeypatch):
    monkeypatch.setenv("KERNELGRAPH_PYTHON", "/usr/bin/python3")
    assert "No module named 'torch'" in run("probe", plain(), expect=4).stderr
    assert "lacks PyTorch or Triton" in run("probe", fixture("sound"), expect=4).stderr


def test_a_kernel_that_ends_its_process_is_a_crash():
    [detail] = parity_of(plain("print('giving up', flush=True); os._exit(0)"), "--replay", "rows=1,cols=1/drawn/1",
                         expect=1)["details"]
    assert detail["finding"] == "crash" and "giving up" in detail["message"]


def test_a_slow_function_fails_against_its_baseline():
    manifest = plain("time.sleep(0.001); return 2 * x", more='timing: {baseline: {python: "r.py:f"}}\n')
    rows = report("probe", manifest, expect=1)["rows"]
    assert rows[0]["findings"] == [] and {row["timing"]["stopped"] for row in rows[1:]} == {"above-limit"}


def test_a_variant_that_the_interpreter_gets_wrong_is_unsupported_and_the_others_still_run():
    manifest = fixture("skips_the_last", "variants: {T: [bfloat16, half]}\n")
    replace(manifest, "float*", "T*")
    assert {each["case"][:6] for each in parity_of(manifest, expect=1)["details"]} == {"T=half"}
    replace(manifest, "[bfloat16, half]", "[bfloat16]")
    assert "`bfloat16` is unavailable" in run("probe", manifest, expect=2).stdout


@pytest.mark.parametrize("architecture", ["sm_90", "gfx942"])
def test_triton_compiles_without_a_gpu(architecture):
    manifest = fixture("sound")
    if architecture == "gfx942":
        replace("kernels.py", "tl.arange(0, BLOCK)", "tl.arange(0, BLOCK - 1)")
    result = run("probe", manifest, "--compile-only", "--arch", architecture, expect=int(architecture == "gfx942"))
    assert ("power of 2" if result.returncode else "compiled on Triton for sm_90") in result.stdout


def test_the_example_covers_the_kernels_that_it_launches_and_stands_for_no_gpu():
    folder = example("triton")
    gate = ["gate", folder, "--build", A, "--host", "laptop"]
    answer = report(*gate, "--probe", "--out", folder / "evidence/kernels", expect=0)
    assert {kernel for kernel, _ in states(answer)} == {
        "gated_softplus", "softplus.py::forward_kernel", "softplus.py::backward_kernel"}
    [receipt] = (folder / "evidence/kernels").iterdir()
    assert "Triton 3." in json.loads(receipt.read_text())["rows"][0]["environment"]["python"]

    write(folder / "other.py", "import triton\n@triton.jit\ndef forward_kernel(x):\n    pass\n")
    assert states(report(*gate, expect=2))["other.py::forward_kernel", "laptop"] == "missing"
    replace(folder / "kernelgraph.yaml", "{backend: interpreter}", '{device: "*"}')
    assert states(report(*gate, expect=2))["gated_softplus", "laptop"] != "pass"


def test_a_draft_lacks_only_its_todos():
    folder = example("triton")
    run("init", folder / "softplus.py", expect=0)
    assert "settle its 4 TODOs" in run("probe", folder / "gated_softplus.probe.yaml", expect=3).stderr
    assert "backend: interpreter" in run("init", "--print", cwd=folder, expect=0).stdout


def test_a_worker_probes_a_package_without_the_checkout(server):
    plain()
    write(Path("src/engine/__init__.py"), "")
    write(Path("src/engine/ops.py"), "from engine.constants import FACTOR\ndef twice(x):\n    return FACTOR * x\n")
    write(Path("src/engine/constants.py"), "FACTOR = 2\n")
    replace("k.probe.yaml", "k.py:f", "engine.ops:twice")
    write(Path("kernelgraph.yaml"), "schema: kernelgraph/v1\nhosts: {h: {backend: cpu}}\n")
    gate = ["gate", ".", "--probe", "--wait", "4m", "--server", server.address, "--build"]
    with worker(server, "h", backend="cpu"):
        run(*gate, A, expect=0)
        write(Path("src/engine/constants.py"), "FACTOR = 3\n")
        run(*gate, "b" * 40, expect=1)


def test_the_runtime_tells_a_library_that_can_launch_cuda_kernels(torch_python):
    for name, text in [("plain", "int f;"), ("libcuda_kernels", 'char f[] = "cuLaunchKernel";')]:
        subprocess.run(["cc", "-shared", write(Path(f"{name}.c"), text), "-o", f"{name}.so"], check=True)
    script = """import ctypes, torch
from kernelgraph_runtime.libraries import Libraries
libraries = Libraries()
import triton
for name in ["./plain.so", "./libcuda_kernels.so"]:
    ctypes.CDLL(name)
    print(repr(libraries.with_kernels()))"""
    variables = os.environ | {"PYTHONPATH": str(ROOT / "python"), "TRITON_CACHE_DIR": "/absent"}
    done = subprocess.run([torch_python, "-c", script], env=variables, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["''", "'libcuda_kernels.so'"]
