"""Verdicts on result files. Each is the same on files, through a server, and after its restart."""

import json
import shutil

import pytest
from harness import A, B, Server, receipt, report, row, run, settings, tree
from results import (ALLOWED, FAST_RUN, GPUS, ONE_RUN, SOURCED, TESTED, TIMED,
                     benchmarks, checkout, given, junit, nvbench, write)

OPS = "backend_name,op_name,op_params,test_mode,supported,error_message\nCUDA0,K,type=f16,test,1,\n"


def with_parameter(text, value):
    return text.replace('name="b"', f'name="b" value_param="{value}"')


def traces(*milliseconds):
    return "".join(json.dumps({"definition": "K", "solution": "s", "workload": {"axes": {}, "uuid": "u"},
                               "evaluation": {"status": "PASSED", "performance": {"latency_ms": time},
                                              "environment": {"hardware": "H100"}}}) + "\n" for time in milliseconds)


def repeated(*times):
    return json.dumps({"context": {}, "benchmarks": [{"name": "K", "real_time": t, "time_unit": "us"} for t in times]})


def case(code, says, kernel, files, before=None, flags=(), was=None, old=None, **project):
    """`before` are the baseline's files. `was` and `old` are its kernel and project, where those differ."""
    return code, says, kernel, files, before, flags, was or kernel, {**project, **(old or {})}, project


CASES = {
    "passing tests": case(0, "attested by 2 passing tests", TESTED, [junit("K.a", "K.b", "Other.c")]),
    "shards": case(0, "attested by 2", TESTED, [junit("K.a"), junit("K.b")]),
    "a failure": case(1, "K.b failed: 1 != 2, in new0.out", TESTED, [junit("K.a", K_b="fail")]),
    "a failure and its retry": case(1, "flaky", TESTED, [junit(K_a="fail"), junit("K.a"), junit("K.a")]),
    "a retry within the file": case(2, "was retried", TESTED, [junit("K.a", "K.a"), junit("K.a")]),
    "a failure of no kernel": case(0, "failed, but of no kernel: Other.b", TESTED, [junit("K.a", Other_b="fail")]),
    "a skip": case(2, "K.b was skipped: no FP8", TESTED, [junit("K.a", K_b="skip")]),
    "a skip that ran elsewhere": case(0, "attested by 2", TESTED, [junit("K.a", K_b="skip"), junit("K.b")]),
    "a skip, and a pass of another parameter": case(2, "K.b (fp8) was skipped", TESTED, [
        with_parameter(junit(K_b="skip"), "fp8"), with_parameter(junit("K.b"), "fp32")]),
    "more tests counted than listed": case(2, "is in doubt: run counts 50 tests", TESTED,
                                           [ONE_RUN.replace(" time=", ' tests="50" time=')]),
    "pytest's subtests": case(0, "counts 50 tests", TESTED, [ONE_RUN.replace('"run"', '"pytest" tests="50"')]),
    "a skip that is only counted": case(2, "counts skips", TESTED, [ONE_RUN.replace(" time=", ' skipped="1" time=')]),
    "an expected failure": case(2, "is expected to fail", TESTED, [junit("K.a", K_b="xfail"), junit("K.b")]),
    "a disabled suite": case(2, "DISABLED_K.b", TESTED, [junit("K.a") + '<testsuite name="DISABLED_K">'
                                                         '<testcase name="b" status="notrun"/></testsuite>']),
    "a skipped module": case(2, "collection skipped", {**TESTED, "tests": ["*K.*"]}, [
        junit("K.a") + '<testsuite><testcase classname="" name="gpu.K"><skipped message="collection skipped"/>'
                       '</testcase></testsuite>']),
    "an allowed skip": case(0, "1 skip allowed", {**TESTED, "allow_skip": ALLOWED}, [junit("K.a", K_b="skip")]),
    "a skip allowed on another host": case(2, "skipped", {**TESTED, "allow_skip": [{**ALLOWED[0], "hosts": ["g"]}]},
                                           [junit("K.a", K_b="skip")]),
    "nothing but allowed skips": case(2, "no test ran", {**TESTED, "allow_skip": ALLOWED}, [junit(K_b="skip")]),
    "a failure where a skip is allowed": case(1, "failed", {**TESTED, "allow_skip": ALLOWED},
                                              [junit("K.a", K_b="fail")]),
    "a filter that matches nothing": case(2, "did a filter match nothing", TESTED, [junit()]),
    "a pattern that matches nothing": case(2, 'matches \\"L.*', {**TESTED, "tests": ["K.*", "L.*"]}, [junit("K.a")]),
    "a host that is silent": case(2, "no test from this host", TESTED, [ONE_RUN], hosts=["h", "g"]),
    "one file for two hosts": case(2, "the same file was given for the host g", TESTED,
                                   [ONE_RUN, ("g", ONE_RUN.replace("\n", "\r\n"))], hosts=["h", "g"]),
    "a file that is cut off": case(3, "cut off", TESTED, [ONE_RUN, junit("K.b", K_c="fail")[:-40]]),
    "an empty file": case(3, "is empty", TESTED, [ONE_RUN, ""]),
    "a file without a host": case(3, "names no host", TESTED, [ONE_RUN, ("", junit(K_a="fail"))]),
    "a host by flag": case(0, "attested", TESTED, [("", ONE_RUN)], flags=["--host", "h"]),
    "a benchmark is no test": case(2, "no test", {**TESTED, "tests": ["K*"]}, [FAST_RUN]),
    "a test is no benchmark": case(2, "no benchmark", {**TIMED, "benchmarks": ["K*"]}, [ONE_RUN]),
    "a receipt beside failing tests": case(1, "failed", TESTED, [junit(K_a="fail")], receipts=[row()]),
    "a failing receipt beside tests": case(1, "cos 0.5", TESTED, [ONE_RUN], receipts=[row(cos=0.5)]),
    "a receipt in place of tests": case(2, "no test", TESTED, [], receipts=[row()]),
    "sources that match nothing": case(3, "no file matches", {**TESTED, "sources": ["k.cu", "gone/*"]}, [ONE_RUN]),

    "no baseline": case(2, "against no baseline", TIMED, [FAST_RUN]),
    "as fast": case(0, "1.15x the baseline", TIMED, [benchmarks(K=115)], [FAST_RUN]),
    "slower": case(1, "K/2 is 1.30x", TIMED, [benchmarks(K_1=1, K_2=130)], [benchmarks(K_1=1, K_2=100)]),
    "within the noise": case(2, "too noisy", TIMED, [benchmarks(K=130)], [FAST_RUN, benchmarks(K=125)]),
    "overturned by two reruns": case(0, "flaky", TIMED, [benchmarks(K=t) for t in [200, 100, 101]], [benchmarks(K=99)]),
    "one rerun under two names": case(1, "flaky", TIMED, [benchmarks(K=200), FAST_RUN, FAST_RUN], [benchmarks(K=99)]),
    "an error is no speed-up": case(1, "had an error: no memory", TIMED, [benchmarks(K=None)], [FAST_RUN]),
    "a skipped benchmark": case(2, "was skipped", TIMED,
                                [FAST_RUN.replace('"real_time"', '"skipped": true, "real_time"')]),
    "an error at the baseline": case(2, "cannot be compared", TIMED, [FAST_RUN], [benchmarks(K=None)]),
    "a baseline without results": case(2, "counts for the baseline", TESTED, [ONE_RUN], []),
    "a baseline whose filter matched nothing": case(2, "counts for the baseline", TIMED, [FAST_RUN], [benchmarks()]),
    "a baseline without the kernel's results": case(2, "has none from this host", TIMED, [FAST_RUN], [ONE_RUN]),
    "a baseline with a refused file": case(2, "the baseline lacks a file", TESTED, [ONE_RUN], [junit("K.a"), "<"]),
    "a lost shard": case(2, "K.b is in build aaaaaaaa, and absent here", TESTED, [ONE_RUN],
                         [junit("K.a"), junit("K.b")], flags=["--accept-changes"]),
    "a lost benchmark": case(2, "K/2 is in build", TIMED, [benchmarks(K_1=1)], [benchmarks(K_1=1, K_2=1)]),
    "a test that is gone for good": case(0, "may newly skip", {**TESTED, "allow_skip": ALLOWED}, [ONE_RUN],
                                         [junit("K.a", "K.b")], flags=["--accept-changes"], was=TESTED),
    "a new benchmark": case(0, "new since build aaaaaaaa: K/2", TIMED, [benchmarks(K_1=1, K_2=9)], [benchmarks(K_1=1)]),
    "a new check": case(0, "new since", {**TESTED, **TIMED, "checks": ["parity", "timing"]}, [ONE_RUN, FAST_RUN],
                        [junit("K.a")], was=TESTED),
    "the baseline's file again": case(0, "left over from another run", TESTED, [ONE_RUN], [ONE_RUN]),
    "the same file for other sources": case(2, "came before, with other sources", SOURCED, [ONE_RUN], [ONE_RUN],
                                            source="new", old={"source": ""}),
    "a file that is the same on every run": case(0, "attested", {**SOURCED, "tests": ["K"]}, [OPS], [OPS],
                                                 source="new", old={"source": ""}),
    "a left-over file, and a new run": case(0, "attested", SOURCED, [ONE_RUN, junit("K.a")], [ONE_RUN],
                                            source="new", old={"source": ""}),
    "a baseline that lost a benchmark": case(2, "though it required one", {**TIMED, "benchmarks": ["K", "L"]},
                                             [benchmarks(K=1, L=999)], [benchmarks(K=1)]),
    "a baseline that lost its tests": case(2, "has no test from this host", {"tests": ["K.*"], "benchmarks": ["K"]},
                                           [ONE_RUN, benchmarks(K=99)], [FAST_RUN]),
    "a baseline that skipped a benchmark": case(2, "cannot be compared", TIMED, [FAST_RUN],
                                                [FAST_RUN.replace('"real_time"', '"skipped": true, "real_time"')]),
    "a new pattern": case(0, "new since", {**TESTED, "tests": ["K.*", "L.*"]}, [junit("K.a", "L.a")], [ONE_RUN],
                          was=TESTED),
    "one slow row at the baseline": case(1, "9.00x", TIMED, [traces(9)], [traces(1, 1, 9)]),
    "one fast repetition at the baseline": case(2, "too noisy", TIMED, [repeated(300, 300, 300)],
                                                [repeated(100, 300, 300)]),
    "a device that is gone": case(2, "and not here", TIMED, [nvbench(H100=1)], [nvbench(H100=1, G1=1)]),
    "sources where there were none": case(2, "newly has `sources`", SOURCED, [junit("K.a")], [ONE_RUN], was=TESTED),
    "unchanged sources": case(0, '"reused": true', SOURCED, [], [ONE_RUN]),
    "unchanged sources, afresh": case(2, "stale", SOURCED, [], [ONE_RUN], flags=["--fresh"]),
    "unchanged sources that failed": case(1, "failed", SOURCED, [ONE_RUN], [junit(K_a="fail")]),
    "unchanged sources, now skipped": case(2, "K.b was skipped", SOURCED, [junit("K.a", K_b="skip")],
                                           [junit("K.a", "K.b")]),
    "changed sources": case(2, "measured at revision", SOURCED, [], [ONE_RUN], source="new", old={"source": ""}),
    "no sources": case(2, "measured at build", TESTED, [], [ONE_RUN]),

    "two devices": case(1, '"host": "g"', TIMED, [("", nvbench(H100=1, G1=2))], [("", nvbench(G1=1, H100=1))],
                        hosts=GPUS),
    "another device than the host's": case(2, "measured on", TIMED, [nvbench(G1=1)], [nvbench(H100=1)],
                                           hosts={"h": GPUS["h"]}),
    "another device than the baseline's": case(2, "ran on another device", TIMED, [nvbench(H101=1)], [nvbench(H100=9)]),
    "a device of no host": case(3, "no host's `device` fits", TIMED, [("", nvbench(X=1))], hosts=GPUS),
    "a device of two hosts": case(3, "fits the hosts g, h", TIMED, [("", nvbench(H100=1))],
                                  hosts={**GPUS, "g": {"device": "H*"}}),

    "a bare time": case(1, "1.50x the baseline", {"checks": ["timing"]}, [], [],
                        receipts=[row(timing={"oxide_us": 3})], old={"receipts": [row(timing={"oxide_us": 2})]}),
}


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


def prepare(folder, build, kernel, receipts=(), **project):
    checkout(folder, kernel, **project)
    if receipts:
        tree(folder, **{folder: receipt(*receipts, sha=build)})
    return folder


@pytest.mark.parametrize("name", CASES)
def test_gate(name, lasting):
    code, says, kernel, files, before, flags, was, old, project = CASES[name]
    sent = [prepare("new", B, kernel, **project), *given("new", files)]
    asked = ["--build", B, "--format", "json", "--project", name, *flags]
    local = []
    if before is not None:
        asked += ["--baseline", A]
        local = ["--baseline-files", prepare("old", A, was, **old), *given("old", before, "--baseline-files")]
        lasting.run("gate", "old", *given("old", before), "--build", A, "--project", name)
    on_files = run("gate", *sent, *asked, *local, expect=code).stdout
    assert says in on_files
    assert (json.loads(on_files)["verdict"] == "proven") == (code == 0)
    assert lasting.run("gate", *sent, *asked, expect=code).stdout == on_files
    lasting.restart()
    later = json.loads(lasting.run("gate", *asked).stdout)
    assert (later["verdict"], later["cells"]) == (json.loads(on_files)["verdict"], json.loads(on_files)["cells"])


def test_names_give_no_commands_to_a_runner():
    files = given("new", [junit("::stop-commands::x.a", **{"K_##[error]": "skip"})])
    for flags in [[], ["--list-missing", "--host", "h"]]:
        text = run("gate", checkout("tree", {**TESTED, "tests": ["K.*", "::warning::*"]}), *files, *flags).stdout
        assert "error]" in text and "##[" not in text
        assert not any(line.lstrip().startswith("::") for line in text.splitlines())


def test_a_report_does_not_overwrite_an_input():
    files = given("new", [ONE_RUN])
    for path in [files[0][2:], "./tree/kernelgraph.yaml"]:
        refusal = run("gate", checkout("tree", TESTED), *files, "--report", f"junit={path}", expect=3)
        assert "would overwrite" in refusal.stderr
    run("gate", "tree", *files, expect=0)


def test_a_copy_of_a_receipt_has_no_vote_of_its_own():
    slow, fast, again = (receipt(row(time=time)) for time in [2.04173, 1.01358, 1.01412])
    run("gate", tree("copied", settings(), a=slow, b=fast, c=fast), expect=1)
    run("gate", tree("rerun", settings(), a=slow, b=fast, c=again), expect=0)


def test_folders_and_patterns_name_result_files():
    folder = checkout("tree", TESTED)
    write("out/a.xml", junit("K.a"))
    write("out/deep/b.xml", junit("K.b"))
    write("out/notes.txt", "passed over")
    for arguments in [["h=out"], ["out", "--host", "h"], ["h=out/a.xml", "h=out/*/*.xml"]]:
        assert "attested by 2" in report("gate", folder, *arguments, expect=0)["cells"][0]["reason"]
    shutil.copytree("out", "tree/evidence/kernels")
    run("gate", folder, "--host", "h", expect=0)
    write("out/c.xml", "")
    for wrong in ["h=out", "h=", "=out", "h=out/*.csv"]:
        run("gate", folder, wrong, expect=3)


def test_a_build_whose_checkout_never_came_borrows_no_revisions(server):
    checkout("tree", SOURCED)
    server.run("gate", "tree", *given("run", [junit("K.a")]), "--build", A, expect=0)
    assert "were never sent" in server.run("gate", "--build", B, expect=2).stdout
    server.run("gate", "tree", "--build", B, expect=0)


def test_sources_are_found_in_the_tree_alone(tmp_path):
    def revision():
        return [line for line in run("why", "k", "tree", expect=0).stdout.splitlines() if "revision" in line]

    checkout("tree", {**TESTED, "sources": ["**/*.cu"]})
    first = revision()
    write("tree/out/CMakeCache.txt", "")
    write("tree/out/probe.cu", "")
    assert revision() == first
    write("tree/src/build/more.cu", "")
    assert revision() != first
    (tmp_path / "tree/link.cu").symlink_to(write(tmp_path / "outside", ""))
    assert "not inside the tree" in run("gate", "tree", expect=3).stdout
