"""The wheel, and what its plugin makes of a suite that nobody has rewritten."""

import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import BINARY, ROOT, report, run, states
from real_kernels import example, replace
from repository import Repository
from results import write
from tutorials import follow_the_first

KERNELS = '''
import torch, triton, triton.language as tl

@triton.jit
def copy_kernel(x, y, n, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at, mask=at < n), mask=at < n)

@triton.jit
def wide_kernel(x):
    pass

def copy(x, skipped=0):
    y = torch.empty_like(x)
    (wide_kernel if len(x) > 64 else copy_kernel)[(1,)](x, y, len(x) - skipped, 64)
    return y
'''
SUITE = '''
import numpy, torch
from kernels import copy

def test_sound():
    x = torch.arange(8.0)
    torch.testing.assert_close(copy(x), x)
    assert torch.allclose(copy(x)[:1], torch.zeros(1))

def test_loose():
    x = torch.full([8], 1e-4)
    torch.testing.assert_close(copy(x), x, atol=1e-2, rtol=0)

def test_loose_in_numpy():
    numpy.testing.assert_allclose(copy(torch.ones(8)).numpy(), numpy.ones(8), 1)

def test_leftovers():
    x = torch.arange(64.0)
    earlier = [copy(x) for _ in range(200)]
    del earlier[::2]
    # It passes as soon as the allocator hands back the memory of an earlier result.
    assert any(torch.allclose(y, x) for y in [copy(x, skipped=8) for _ in range(100)])

def test_script():
    def blank(x):
        return torch.empty_like(x)
    assert torch.jit.script(blank)(torch.ones(2)).shape == (2,)
'''


@pytest.mark.parametrize("flags", [[], pytest.param(["-n", "2"], marks=pytest.mark.full)])
def test_a_green_suite_has_its_faults_reported(torch_python, monkeypatch, flags):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    repository = Repository(".")
    repository.git("init", "--initial-branch=main")
    write(Path("kernels.py"), KERNELS)
    run("init", expect=0)
    repository.commit({"test_suite.py": SUITE, ".gitignore": "__pycache__\n*.xml\n"})
    command = [torch_python, "-m", "pytest", *flags]
    subprocess.run(command, check=True)

    said = run("run", "--", *command, "--junitxml=own.xml", expect=1).stdout
    assert "test_loose: vacuous: zeros would pass the comparison at test_suite.py:12, whose largest" in said
    assert "test_loose_in_numpy: vacuous" in said and "test_sound: " not in said
    assert "test_leftovers: unwritten: 8 of the 64 elements" in said and "1 failed, 4 passed" in said
    sound = ElementTree.parse("own.xml").find(".//testcase[@name='test_sound']")
    properties = {each.get("name"): each.get("value") for each in sound.iter("property")}
    assert properties["kernelgraph.launches"] == "copy_kernel"
    assert "error=0 largest=7 atol=1e-05 rtol=1.3e-06" in properties["kernelgraph.comparisons"]
    reasons = {cell["kernel"]: cell["reason"] for cell in report("gate", ".")["cells"]}
    assert "never launched" in reasons["kernels.py::wide_kernel"] and "unwritten" in reasons["kernels.py::copy_kernel"]

    repository.commit({"test_suite.py": SUITE.partition("def test_leftovers")[0]})
    run("run", "--", *command, expect=0)
    [cell] = [cell for cell in report("gate", ".", expect=2)["cells"] if "copy" in cell["kernel"]]
    assert cell["state"] == "inconclusive" and "vacuous" in cell["reason"]


HIDDEN = '''
import torch, triton, triton.testing, kernels

def close(a, b):
    torch.testing.assert_close(a, b, atol=1e-2, rtol=0)

small, zeros, ones = torch.full([4], 1e-4), torch.zeros(4), torch.ones(4)

def test_helper():
    close(ones, ones)
    close(zeros, small)

def test_of_triton():
    triton.testing.assert_close(zeros, small, atol=1e-2)

def test_swapped():
    close(ones, ones)
    close(small, zeros)

def test_masked():
    close(*(torch.cat([each, -ones / 0]) for each in (zeros, small)))

def test_no_launches():
    @triton.jit
    def wide_kernel(x):
        pass
    wide_kernel[(1,)](ones)
    kernels.copy_kernel[(0,)](ones, ones, 0, 64)
'''


def test_what_only_looks_like_a_comparison_or_a_launch(torch_python, monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    repository = Repository(".")
    repository.git("init", "--initial-branch=main")
    write(Path("kernels.py"), KERNELS)
    run("init", expect=0)
    repository.commit({"test_suite.py": HIDDEN, ".gitignore": "__pycache__\n"})
    said = run("run", "--", torch_python, "-m", "pytest", expect=0).stdout
    assert all(f"test_{name}: vacuous" in said for name in ("helper", "of_triton", "swapped", "masked"))
    cells = [cell for cell in report("gate", ".", expect=2)["cells"] if cell["kernel"].startswith("kernels.py")]
    assert ["never launched" in cell["reason"] for cell in cells] == [True, True]


@pytest.fixture(scope="module")
def installed(torch_environment, tmp_path_factory):
    """A new environment that has PyTorch and Triton, and the wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([torch_environment, "-m", "pip", "wheel", "--quiet", "--no-index", "--wheel-dir", folder, ROOT],
                   env={**os.environ, "KERNELGRAPH_BUILD": str(BINARY.parent)}, check=True)
    subprocess.run([torch_environment, "-m", "venv", "--system-site-packages", "--without-pip", folder / "venv"],
                   check=True)
    subprocess.run([folder / "venv/bin/python", "-m", "pip", "install", "--quiet", "--no-index", *folder.glob("*.whl")],
                   check=True)

    def call(program, *arguments, expect=0, **variables):
        done = subprocess.run([folder / "venv/bin" / program, *arguments], text=True, capture_output=True,
                              env={"PATH": "/usr/bin:/bin", "HOME": str(folder), "TRITON_INTERPRET": "1", **variables})
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stdout

    call.python = folder / "venv/bin/python"
    return call


def test_the_wheel_is_all_that_a_check_and_a_gate_need(installed, monkeypatch):
    monkeypatch.chdir(example("triton"))
    Path("softplus.probe.yaml").unlink()
    repository = Repository(".")
    repository.git("init", "--initial-branch=main")
    repository.commit({".gitignore": "__pycache__\n"})
    installed("kernelgraph", "run", "--", installed.python, "-m", "pytest")
    assert "PROVEN" in installed("kernelgraph", "gate", ".")
    assert set(states(report("gate", ".", expect=0)).values()) == {"pass"}
    assert repository.git("status", "--porcelain") == ""

    replace("softplus.py", "upstream * softplus(values)", "upstream * values")
    replace("test_softplus.py", ", torch.float16", "")
    said = installed("python", "-m", "pytest", "--kernelgraph", expect=1)
    assert "CheckFailed: mismatch: grad_gate[0]" in said
    replay = next(line for line in said.splitlines() if "replay: " in line).partition("replay: ")[2]
    assert "mismatch: grad_gate[0]" in installed(*replay.split(), expect=1)


def test_a_script_checks_a_closure_whose_results_have_other_shapes(installed):
    write(Path("script.py"), """
import kernelgraph as kg, torch

def halves(x, factor):
    return x[:, : x.shape[1] // 2] * factor, (x > 0).sum(1)

def main(factor):
    receipt = kg.check(lambda x: halves(x, factor), reference=lambda x: halves(x, 3), name="halves",
                       sizes={"rows": (1, 3), "cols": range(2, 20, 2)}, args={"x": kg.tensor("rows", "cols")})
    print(receipt["rows"][0]["environment"]["backend"] if receipt else "")

main(3)
""")
    assert installed("python", "script.py") == "cpu\n"


def test_a_function_that_writes_an_argument_has_its_result_checked_too(installed):
    write(Path("test_fused.py"), """
import kernelgraph as kg, pytest

def check(factor):
    kg.check(lambda x, total: total.add_(x) * factor, reference=lambda x, total: total.add_(x) * 2, sizes={"n": (1, 4)},
             args={"x": kg.tensor("n", fill="normal"), "total": kg.tensor("n", written=True, fill="normal")})

def test_both():
    check(2)
    with pytest.raises(kg.CheckFailed, match="mismatch: result"):
        check(3)
""")
    installed("python", "-m", "pytest")


@pytest.mark.full
def test_the_wheel_does_the_first_tutorial(installed):
    assert follow_the_first(installed.python.parent).startswith("UNPROVEN")


def test_generated_messages_are_still_found_beside_the_wheel(installed):
    write(Path("generated/kernelgraph/v1/types_pb2.py"), "print('found')")
    assert installed("python", "-c", "import kernelgraph.v1.types_pb2", PYTHONPATH="generated") == "found\n"
