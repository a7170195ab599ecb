"""References and generators that are commands."""

import subprocess
from pathlib import Path

import pytest
from harness import report, run, states
from real_kernels import compile_library, doubler, parity_of, replace
from repository import Repository


@pytest.mark.parametrize("python, cause", [
    ("return 2 * x if n < 9 else 1 / 0", "ZeroDivisionError"),
    ("os.abort()", "was ended by signal 6"),
    ("os._exit(0)", "exited with 0 before it answered"),
    ("time.sleep(1000)", "did not answer within 1.8s"),
    ("return 2 * x[:8]", "gave `y` the shape (8,), but that has to be (9,)"),
    ("return 2 * x if n < 9 else None", "gave no `y`"),
    ("return x, x", "returned 2 values"),
    ("return (2 * x).astype(np.float16)", "too coarse for float"),
    ("return 2 * x + np.random.rand()", "not the same each time"),
    ("return x * 2j", "has the type <c8"),
])
def test_a_broken_reference_is_neither_a_finding_nor_a_pass(python, cause):
    result = run("probe", doubler(python=python, **({"deadline": 0.3} if "sleep" in python else {})), expect=4)
    assert "the reference `python3 r.py` is broken" in result.stderr and cause in result.stderr and not result.stdout


def test_the_gate_does_not_count_a_broken_reference():
    doubler(python="raise ValueError")
    assert states(report("gate", "k", "--probe", "--host", "h", expect=4)) == {("k", "h"): "missing"}


@pytest.mark.parametrize("noise", ["np.random.rand(n)", "2 * x + np.random.randn(n) / 100"])
def test_a_kernel_is_not_blamed_for_a_reference_that_wanders_only_at_large_sizes(noise):
    manifest = doubler(python=f"return 2 * x if n < 5000 else {noise}", sizes={"n": [8, 5000]})
    assert "not the same each time" in run("probe", manifest, expect=4).stderr


def test_a_variants_value_has_its_type(tmp_path):
    values = {"0": 0, "8u": 8, "0x10": 16, "false": False, "1e3": 1000.0, "half": "half"}
    manifest = doubler(python=f"with open('{tmp_path}/seen', 'a') as seen: print(repr(V), file=seen); return 2 * x",
                       call="twice_${V}", variants={"V": list(values)}, sizes={"n": 3})
    replace("k/r.py", "(x, n)", "(x, V)")
    compile_library("k/k.so", "".join(
        f"void twice_{text}(const float* x, float* y, int n) {{ while (n--) y[n] = 2 * x[n]; }}" for text in values))
    run("probe", manifest, expect=0)
    assert list(dict.fromkeys(Path("seen").read_text().split())) == [repr(value) for value in values.values()]


@pytest.mark.parametrize("factor, findings", [(1, ["vacuous"]), (1.000001, ["vacuous"]), (2, [])])
def test_work_in_place_has_to_be_told_from_none(factor, findings):
    manifest = doubler(f"y[i] *= {factor};", f"return x, {factor} * y", sizes={"n": [1, 9]}, params=[
        *({"name": name, "type": "float*", "length": "n", "fill": "normal"} for name in "xy"),
        {"name": "n", "type": "int"}])
    replace("k/r.py", "(x, n)", "(x, y)")
    assert parity_of(manifest, expect=2 if findings else 0)["findings"] == findings


def test_a_program_that_is_absent_is_named():
    assert "absent-python: No such file" in run("probe", doubler(reference={"command": "absent-python r.py"}),
                                                expect=4).stderr


def test_a_transposed_result_is_the_references_fault():
    manifest = doubler(python="return 2 * x.T", sizes={"rows": 2, "cols": 3}, params=[
        {"name": "x", "type": "const float*", "shape": ["rows", "cols"]},
        {"name": "y", "type": "float*", "shape": ["rows", "cols"]}, {"name": "n", "type": "int", "value": 6}])
    assert "the shape (3, 2), but that has to be (2, 3)" in run("probe", manifest, expect=4).stderr


def test_a_command_starts_once_may_print_and_sees_no_secrets(monkeypatch, tmp_path):
    monkeypatch.setenv("DEPLOY_TOKEN", "secret")
    manifest = doubler(python='print("done"); return (1 if "DEPLOY_TOKEN" in os.environ else 2) * x')
    replace("k/r.py", "serve(twice)", f"print('hello'); open('{tmp_path}/starts', 'a').write('x'); serve(twice)")
    run("probe", manifest, expect=0)
    assert Path("starts").read_text() == "x"


def test_any_program_may_be_a_reference():
    manifest = doubler("y[i] = x[i];", reference={"command": "./copy"})
    Path("k/copy").write_text('#!/bin/sh\r\n'
                              'while read -r at; do cp "$at/in/x.npy" "$at/out/y.npy"; echo done; done\r\n')
    run("probe", manifest, expect=0)


def with_generator(statement):
    """Its kernel is right only for sorted input."""
    manifest = doubler("y[i] = i > 0 && x[i] < x[i - 1] ? 0 : 2 * x[i];", generator={"command": "python3 g.py"})
    Path("k/g.py").write_text("import numpy as np\nfrom kernelgraph_probe import serve\n"
                              f"serve(lambda x, n, rng: {statement})\n")
    return manifest


def test_a_generator_shapes_or_replaces_the_drawn_inputs():
    run("probe", with_generator("np.sort(x)"), expect=0)
    run("probe", with_generator("{'x': np.cumsum(rng.random(n))}"), expect=0)
    assert parity_of(with_generator("x"), expect=1)["findings"] == ["mismatch"]


@pytest.mark.parametrize("statement, cause", [("{}", "gave no input"), ("np.zeros(n + 1)", "the shape (2,)")])
def test_a_broken_generator_is_neither_a_finding_nor_a_pass(statement, cause):
    stderr = run("probe", with_generator(statement), expect=4).stderr
    assert "the generator `python3 g.py` is broken" in stderr and cause in stderr


def test_a_pytorch_function_may_be_the_reference(torch_environment, monkeypatch):
    monkeypatch.setenv("PATH", str(torch_environment.parent), prepend=":")
    manifest = doubler(python="return x.double().mul(2)")
    replace("k/r.py", "serve(twice)", "serve(twice, torch=True)")
    run("probe", manifest, expect=0)


@pytest.mark.parametrize("folder, files, is_covered", [
    ("repo/lib", [], False),
    ("repo/lib", ["../lib/factor.py"], True),
    ("repo/.venv/lib/site-packages", [], True),
    ("elsewhere", [], True),
])
def test_what_a_reference_imports_from_the_checkout_has_to_be_in_the_revision(monkeypatch, folder, files, is_covered):
    subprocess.run(["git", "init", "-q", "repo"], check=True)
    Path(folder).mkdir(parents=True)
    Path(folder, "factor.py").write_text("TWO = 2")
    monkeypatch.setenv("PYTHONPATH", str(Path(folder).resolve()))
    manifest = doubler(python="return __import__('fac' + 'tor').TWO * x", folder="repo/k", sizes={"n": 3},
                       reference={"command": "python3 r.py", "files": files})
    parity = parity_of(manifest, expect=0 if is_covered else 2)
    assert parity["findings"] == ([] if is_covered else ["untried"])
    assert is_covered or "the reference uses ../lib/factor.py" in parity["details"][0]["message"]


@pytest.mark.parametrize("files", [[], ["../data/factor.txt"]])
def test_what_a_reference_reads_from_the_checkout_has_to_be_in_the_revision(files):
    subprocess.run(["git", "init", "-q", "repo"], check=True)
    Path("repo/data").mkdir(parents=True)
    Path("repo/data/factor.txt").write_text("2")
    pieces = list(Path("repo/data/factor.txt").resolve().parts)
    manifest = doubler(python=f"return int(open(__import__('os').path.join(*{pieces})).read()) * x", folder="repo/k",
                       sizes={"n": 3}, reference={"command": "python3 r.py", "files": files})
    parity = parity_of(manifest, expect=0 if files else 2)
    assert files or "the reference uses ../data/factor.txt" in parity["details"][0]["message"]


@pytest.mark.parametrize("statement, expect", [("import shlex", 0), ("import yaml", 2)])
def test_a_committed_receipt_that_rests_on_an_installed_package_is_stale_after_a_change(statement, expect):
    repo = Repository(".")
    repo.git("init", "--initial-branch=main")
    manifest = doubler(python=f"{statement}; return 2 * x", sizes={"n": 3})
    repo.commit({"kernelgraph.yaml": "schema: kernelgraph/v1\nhosts: [h]\n"})
    run("probe", manifest, "--host", "h", "--out", "evidence/kernels", expect=0)
    repo.commit()
    repo.gate(expect=0)
    repo.commit({"requirements.txt": "pyyaml==7"})
    repo.gate(expect=expect)
