"""The walk-through and the CI jobs of examples/ do what they say."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from harness import A, B, BINARY, ROOT
from results import benchmarks, checkout, junit, write

KERNEL = {"tests": ["K.*"], "benchmarks": ["K"], "sources": ["k.cu"]}
HOSTS = ["h100", "rtx4090"]


def shell(script, folder=".", **variables):
    path = os.pathsep.join([str(Path("bin").resolve()), str(BINARY.parent), os.environ["PATH"]])
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=folder, capture_output=True, text=True,
                          env={**os.environ, "PATH": path, **variables}, check=False)


def test_the_walk_through():
    folder = shutil.copytree(ROOT / "examples/googletest", "project")
    blocks = re.findall(r"```(sh|text)\n(.*?)```", Path(folder, "README.md").read_text(), re.DOTALL)
    assert len(blocks) > 10
    for kind, block in blocks:
        for line in block.splitlines() if kind == "sh" else []:
            result = shell(line, folder)
            assert str(result.returncode) == (line.partition("# exits with ")[2] or "0"), result
        if kind == "text":
            assert result.stdout.startswith(block)


def test_the_workflow_passes_actionlint():
    linter = subprocess.check_output([ROOT / "scripts/find-tool", "actionlint"], text=True)
    if not linter:
        pytest.skip("actionlint is not installed, and neither is micromamba")
    subprocess.run([linter.strip(), ROOT / "examples/ci/github-actions.yml"], check=True)


def test_the_workflows_gate():
    workflow = yaml.safe_load((ROOT / "examples/ci/github-actions.yml").read_text())
    assert workflow["jobs"]["measure"]["strategy"]["matrix"]["host"] == HOSTS

    def gate(accepted="false", new_baseline="false", measured="success"):
        return shell(workflow["jobs"]["gate"]["steps"][-1]["run"], GITHUB_SHA=B, GITHUB_STEP_SUMMARY="summary",
                     ACCEPTED=accepted, NEW_BASELINE=new_baseline, MEASURED=measured).returncode

    def measure(folder, source):
        checkout(f"{folder}/checkout", KERNEL, HOSTS, source)
        for host in HOSTS:
            write(f"{folder}/results/{host}/tests.xml", junit("K.a"))
            write(f"{folder}/results/{host}/bench.json", benchmarks(K=1))

    measure(".", "new")
    assert (gate(), gate(new_baseline="true")) == (2, 0)
    measure("baseline", "old")
    assert (gate(measured="failure"), gate()) == (2, 0)
    assert "PROVEN" in Path("summary").read_text()
    shutil.rmtree("results/h100")
    assert gate() == 2
    checkout("checkout", KERNEL, HOSTS[1:], "new")
    assert (gate(), gate(accepted="true")) == (2, 0)


@pytest.mark.skipif(not shutil.which("jq"), reason="jq is not installed")
def test_the_gitlab_jobs(server):
    jobs = yaml.safe_load((ROOT / "examples/ci/gitlab-ci.yml").read_text())
    checkout("tree", KERNEL, HOSTS)
    for name, body in {"bin/cmake": "", "tree/build/kernels_test": "echo $1 >> ../filters; cp ../t results/tests.xml",
                       "tree/build/kernels_bench": "cp ../b results/bench.json",
                       "bin/curl": "cp ../pipelines passed.json"}.items():
        write(name, f"#!/bin/sh\n{body}\n").chmod(0o755)

    def job(name, **variables):
        return shell("\n".join(jobs[name]["script"]), "tree", KERNELGRAPH_SERVER=server.address, **variables).returncode

    def against(build, passed):
        write("pipelines", json.dumps([{"sha": sha} for sha in passed]))
        assert job("baseline", CI_COMMIT_SHA=build, CI_COMMIT_BRANCH="main", CI_DEFAULT_BRANCH="main",
                   NEW_BASELINE="" if passed else "true") == 0
        return Path("tree/baseline.env").read_text().strip().removeprefix("AGAINST=")

    # The last has the sources of the one before, whose time is then taken for noise; neither passes.
    passed = []
    for build, time, code in [(A, 1, 0), (B, 1.1, 0), ("c" * 40, 2, 1), ("d" * 40, 2, 2)]:
        variables = {"CI_COMMIT_SHA": build, "AGAINST": against(build, passed)}
        for host in jobs["measure"]["parallel"]["matrix"][0]["HOST"]:
            write("t", junit("K.a"))
            write("b", benchmarks(K=time))
            shutil.rmtree("tree/results", ignore_errors=True)
            assert job("measure", HOST=host, **variables) == 0
        assert job("gate", **variables) == code
        assert ("<failure" in Path("tree/gate.xml").read_text()) == (code == 1)
        passed = [build, *passed] if code == 0 else passed
    assert Path("filters").read_text() == "--gtest_filter=K.*\n" * len(HOSTS)
