"""Selecting kernels by tag, back end and state; and the plain policy, `max_registers`."""

import json

import grpc
import pytest
from api import refusal
from harness import receipt, report, row, run, states, tree


@pytest.fixture
def engine(tmp_path):
    declared = {"schema": "kernelgraph/v1", "hosts": {"h": {"backend": "cuda"}}, "kernels": {
        "flash": {"tags": ["attention", "c++"]}, "paged": {"tags": ["attention"]}, "norm": {},
        "lost": {"tags": [f"t{number}" for number in range(70)]}, "apple": {"hosts": ["mac"]}}}
    return tree(tmp_path / "engine", json.dumps(declared),
                r=receipt(row("flash"), row("paged", cos=0.5), row("norm", time=9), row("apple", "mac")))


@pytest.mark.parametrize("family, kernels, code", [
    ("attention", {"flash", "paged"}, 1),
    ("attention,failing", {"flash", "paged", "norm"}, 1),
    ("attention+failing", {"paged"}, 1),
    ("c++", {"flash"}, 0),
    ("proven", {"flash", "apple"}, 0),
    ("missing", {"lost"}, 2),
    ("cuda", {"flash", "paged", "norm", "lost"}, 1),
    ("t69,c++", {"flash", "lost"}, 2),
    ("stale", set(), 2),
    ("c++,metal", set(), 2),
    ("c++,stale", {"flash"}, 0),
    ("c++,Cuda", {"flash", "paged", "norm", "lost"}, 1),
    ("c++,atention", set(), 2),
])
def test_a_family_selects(engine, family, kernels, code):
    answer = report("gate", engine, "--family", family, expect=code)
    assert {cell["kernel"] for cell in answer["cells"]} == kernels
    assert report("status", engine, "--family", family, expect=0)["cells"] == answer["cells"]


def test_what_a_family_leaves_out_is_said(engine):
    assert "the nearest is attention" in run("gate", engine, "--family", "atention", expect=2).stdout
    assert "1 kernel is in no back end's family" in run("gate", engine, "--family", "cuda", expect=1).stdout


def test_a_tag_cannot_pose_as_a_state(tmp_path):
    declared = {"schema": "kernelgraph/v1", "hosts": ["h"], "kernels": {"k": {"tags": ["flaky"]}}}
    run("gate", tree(tmp_path, json.dumps(declared), r=receipt(row())), expect=0)
    assert "both a state and a tag" in run("gate", tmp_path, "--family", "flaky", expect=2).stdout


def test_families_on_the_rpcs(api, server, engine):
    server.run("ingest", engine, expect=0)
    listed = api.read.ListKernels(api.ListKernelsRequest(families=["failing"])).kernels
    assert [(kernel.id, list(kernel.backends)) for kernel in listed] == [("norm", ["cuda"]), ("paged", ["cuda"])]
    assert refusal(api.read.ListKernels, api.ListKernelsRequest(families=["x"]))[0] == grpc.StatusCode.INVALID_ARGUMENT
    assert len(api.read.ListMissingHosts(api.ListMissingHostsRequest(families=["t0"])).gaps) == 1
    assert not api.read.ListMissingHosts(api.ListMissingHostsRequest(families=["attention"])).gaps
    assert "attention" in api.read.Gate(api.GateRequest(scope={"newest": True})).known_families


def test_max_registers(tmp_path):
    declared = {"schema": "kernelgraph/v1", "hosts": ["h"], "max_registers": 64,
                "kernels": {"at": {}, "over": {}, "own": {"max_registers": 128}, "silent": {},
                            "half": {"hosts": ["h", "g"]}, "text": {}}}
    rows = [row("at", register_budget=64), row("over", register_budget=8), row("over", "g", register_budget=65),
            row("own", register_budget=65), row("silent"), row("half", register_budget=8), row("half", "g"),
            row("text", register_budget=8), row("text", register_budget="200")]
    answer = report("gate", tree(tmp_path, json.dumps(declared), r=receipt(*rows)), expect=1)
    assert states(answer, "policy") == {("at", ""): "pass", ("over", ""): "fail", ("own", ""): "pass",
                                        ("silent", ""): "missing", ("half", ""): "missing",
                                        ("text", ""): "inconclusive"}
