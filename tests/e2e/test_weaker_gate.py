"""A change that asks for less than its baseline did is not proven until that is accepted."""

from pathlib import Path

import pytest
from contracts import CONTRACT
from harness import A, B, receipt, report, row, run, settings, states, tree
from results import ALLOWED, FAST_RUN, GPUS, ONE_RUN, TESTED, TIMED, WAIVER, benchmarks, checkout, given, junit

WEAKER = {
    "the check timing is removed": ({"checks": ["parity"]}, {}),
    "is no longer required on g": ({}, {"hosts": {"h": GPUS["h"]}}),
    "is removed, with all its cells": ({}, {"kernels": {"j": TESTED}}),
    "`ratio` is loosened from 1.2 to 2": ({}, {"thresholds": {"ratio": 2}}),
    "`cos` is loosened": ({"thresholds": {"cos": 0.9}}, {}),
    "`tests` no longer has": ({"tests": ["K.a"]}, {}),
    "`sources` no longer has": ({"sources": ["kernelgraph.yaml"]}, {}),
    "may newly skip": ({"allow_skip": ALLOWED}, {}),
    "newly not applicable on g": ({"not_applicable": [{"hosts": ["g"], "reason": "slow"}]}, {}),
    "`device` was": ({}, {"hosts": {**GPUS, "g": {}}}),
    "a new or longer waiver": ({}, {"waivers": [{**WAIVER, "expires": "2999-01-02"}]}),
    "": ({"tests": ["K*"], "thresholds": {"ratio": 1.1}}, {"waivers": [{**WAIVER, "host": "g"}]}),
}


@pytest.mark.parametrize("change", WEAKER)
def test_a_weaker_gate_has_to_be_accepted(change):
    kernel = {"tests": ["K.*"], "benchmarks": ["K"], "sources": ["k.cu"]}
    project = {"hosts": GPUS, "waivers": [WAIVER]}
    arguments = ["gate", checkout("new", {**kernel, **WEAKER[change][0]}, **{**project, **WEAKER[change][1]}),
                 "--baseline-files", checkout("old", kernel, **project)]
    for folder, flags in [("new", []), ("old", ["--baseline-files"])]:
        arguments += given(folder, [(host, text) for host in GPUS for text in [junit("K.a"), benchmarks(K=1)]], *flags)
    changes = report(*arguments, expect=2 if change else 0)["changes"]
    assert [change in text for text in changes] == ([True] if change else [])
    assert change in run(*arguments, "--accept-changes", expect=0).stdout


def test_an_excuse_for_the_host_of_the_flag_weakens_the_gate_too():
    excused = {**TESTED, "not_applicable": [{"hosts": ["h"], "reason": "slow"}]}
    answer = report("gate", checkout("new", excused, []), *given("new", [junit(K_a="fail")]), "--host", "h",
                    "--baseline-files", checkout("old", TESTED, []), *given("old", [ONE_RUN], "--baseline-files"),
                    expect=2)
    assert answer["changes"] == ["k: is newly not applicable on h: slow"]


def test_a_baseline_that_is_absent_is_unproven(server):
    arguments = ["gate", checkout("new", TIMED), *given("new", [FAST_RUN]), "--build", B]
    for name in [A, "abcd"]:
        assert "counts for the baseline" in server.run(*arguments, "--baseline", name, expect=2).stdout
        assert "counts for the baseline" in run(*arguments, "--baseline", name, expect=2).stdout
    assert "no such file" in run(*arguments, "--baseline-files", "h=absent.json", expect=2).stdout


def test_a_baseline_without_its_declarations_cannot_show_what_was_weakened(server):
    server.run("ingest", *given("old", [benchmarks(K=99)]), "--build", A, expect=0)
    arguments = ["gate", checkout("new", TIMED), *given("new", [FAST_RUN]), "--build", B, "--baseline", A]
    assert "declarations are not known" in server.run(*arguments, expect=2).stdout
    server.run(*arguments, "--accept-changes", expect=0)


def test_a_checkout_is_not_its_own_baseline():
    arguments = ["gate", checkout("tree", TESTED), *given("new", [ONE_RUN]), "--baseline-files", "./tree",
                 *given("old", [junit("K.a")], "--baseline-files")]
    assert "declarations are not known" in run(*arguments, expect=2).stdout


def test_a_refused_kernel_is_not_said_to_be_removed():
    answer = report("gate", checkout("new", {**TESTED, "sources": ["none/*"]}), "--baseline-files",
                    checkout("old", TESTED), expect=3)
    assert answer["changes"] == ["k: is in a file that was refused, or is removed"]


def test_a_smaller_inventory_is_weaker():
    old, new = checkout("old", TESTED, inventory=["*.cu"]), checkout("new", TESTED)
    answer = report("gate", new, "--baseline-files", old, expect=2)
    assert answer["changes"] == ['the project: `inventory` no longer has "*.cu"']


def probed(folder, size="n: 1..100", y="y", fill="uniform(-9, 9)", more="", limits="0, 1"):
    (tree(folder, settings([])) / "k.cl").write_text("")
    (Path(folder) / "k.c").write_text("")
    length = size[0]
    (Path(folder) / "k.probe.yaml").write_text(f"""
        schema: kernelgraph-probe/v1
        kernel: k
        opencl: k.cl
        reference: k.c
        sizes: {{{size}}}
        variants: {{W: [1, 2]}}
        options: {{opencl: ["-DW=${{W}}"]}}
        launch: {{items: {length}, group: 1}}
        params:
          - {{name: x, type: const float*, length: {length}, fill: "{fill}", {more}}}
          - {{name: {y}, type: float*, length: {length}, tolerance: {{abs: W}}}}
        """.replace("[1, 2]", f"[{limits}]"))
    return folder


@pytest.mark.parametrize("change, says", [
    ({"y": "z"}, "no longer has the parameter y"), ({"size": "m: 1..2"}, "no longer has the size n"),
    ({"size": "n: 1..2"}, "tries fewer values of n"), ({"limits": "0, 1000"}, "no longer has the variant W=1"),
    ({"fill": "uniform(0, 1)"}, "no longer has a `fill` that x had"),
    ({"more": "align: 64"}, "raises the `align` of x"), ({"limits": "1, 0, 2", "size": "n: 1..200"}, None)])
def test_a_probe_that_tries_less_is_listed_under_any_name(change, says):
    answer = report("gate", probed("new", **change), "--baseline-files", probed("old"), expect=2)
    assert answer["changes"] == ([f"k: its probe {says}"] if says else [])


def test_an_orphan_may_have_the_id_of_a_contract():
    for folder, sha in [("old", A), ("new", B)]:
        tree(folder, settings(), a=receipt(row(), row("ops.fkc.md#add", timing={"oxide_us": 1}), sha=sha))
        (Path(folder) / "ops.fkc.md").write_text(CONTRACT)
    answer = report("gate", "new", "--build", B, "--baseline", A, "--baseline-files", "old", "--undeclared", expect=2)
    assert states(answer)["ops.fkc.md#add", "h"] == "pass"
