"""`kernelgraph diff`, and the RPC behind it."""

import json

import grpc
from api import refusal
from harness import A, B, C, receipt, report, row, run, settings, tree
from two_builds import two_builds


def changes(answer):
    return [(change["kind"], change["kernel"], change["check"]) for change in answer["changes"]]


def test_each_kind_of_change_is_told_alike_on_files_and_on_a_server(server):
    server.run("ingest", two_builds(), expect=0)
    answer = report("diff", "aaaaaaa", B, "tree", expect=0)
    assert changes(answer) == [
        ("newly-failing", "broken", "parity"), ("no-longer-measured", "silenced", "parity"),
        ("no-longer-measured", "silenced", "timing"), ("slower", "slower", "timing"), ("fixed", "fixed", "parity"),
        ("newly-proven", "arrived", "parity"), ("newly-proven", "arrived", "timing"), ("faster", "faster", "timing")]
    assert (answer["before"]["build"], answer["after"]["verdict"], answer["still_failing"]) == (A, "failed", 1)
    assert server.report("diff", A, B, expect=0) == answer
    text = run("diff", A, B, "tree", expect=0).stdout
    assert "No longer measured (2)" in text and "fail -> stale" in text and "+15.0%" in text


def test_the_threshold_and_the_selection_narrow_it():
    two_builds()
    assert changes(report("diff", A, B, "tree", "--kernel", "s[lt]*", "--threshold", "2")) == [
        ("slower", "slower", "timing"), ("slower", "steady", "timing")]
    assert changes(report("diff", A, B, "tree", "--family", "norm", "--threshold", "20")) == []
    assert {check for _, _, check in changes(report("diff", A, B, "tree", "--checks", "parity"))} == {"parity"}
    assert changes(report("diff", B, B, "tree")) == []
    assert "not by state" in run("diff", A, B, "tree", "--family", "failing", expect=3).stderr


def test_a_failure_that_is_dropped_or_waived_is_not_fixed(server):
    failing = receipt(row("dropped", cos=0), row("waived", cos=0))
    server.run("gate", tree("one", settings(["dropped", "waived"]), a=failing), "--build", A, expect=1)
    waivers = [{"kernel": "waived", "check": "parity", "reason": "known", "expires": "2999-01-01"}]
    later = tree("two", settings(["waived", "new"], waivers=waivers), b=receipt(row("waived", cos=0), sha=B))
    server.run("gate", later, "--build", B, expect=2)
    assert changes(server.report("diff", A, B, "--checks", "parity")) == [
        ("no-longer-measured", "dropped", "parity"), ("newly-unproven", "new", "parity"),
        ("excused", "waived", "parity")]


def test_a_looser_limit_is_no_fix(server):
    server.run("gate", tree("one", settings(), a=receipt(row(cos=0.5))), "--build", A, expect=1)
    loose = tree("two", settings(thresholds={"cos": 0.4}), b=receipt(row(cos=0.5), sha=B))
    server.run("gate", loose, "--build", B, expect=0)
    [change] = server.report("diff", A, B)["changes"]
    assert change["kind"] == "excused" and "is loosened" in change["reason"]


def test_only_like_is_timed_against_like():
    def rows(large, device):
        return [row(case="small"), row(case="large", time=large), row(host="g", time=large, device=device)]
    tree("tree", settings(hosts=["h", "g"], thresholds={"ratio": 9}), a=receipt(*rows(1.0, "old")),
         b=receipt(*reversed(rows(2.0, "new")), row(case="small", time=5.0, foreign_gpu_procs="other"), sha=B))
    [change] = report("diff", A, B, "tree")["changes"]
    assert (change["host"], change["case"], change["before_us"], change["after_us"]) == ("h", "large", 1.0, 2.0)


def test_an_unknown_build_or_a_broken_file_is_no_clean_diff():
    folder = two_builds()
    assert "nothing is known of the build" in run("diff", A, C, folder, expect=3).stderr
    (folder / "evidence/kernels/cut.json").write_text('{"schema": ')
    assert "cut.json:1:" in run("diff", A, B, folder, expect=3).stderr


def test_the_rpc_pages_and_matches_the_json_api(server, api):
    server.run("ingest", two_builds(), expect=0)
    request, listed = api.CompareBuildsRequest(before=A, after=B, page_size=3), []
    while True:
        page = api.inspect.CompareBuilds(request)
        listed += [change.kernel for change in page.changes]
        request.page_token = page.next_page_token
        if not page.next_page_token:
            break
    whole = json.loads(server.http(f"/api/v1/compare?before={A}&after={B}").text)
    assert listed == [change["kernel"] for change in whole["changes"]] and len(listed) == 8
    code, _ = refusal(api.inspect.CompareBuilds, api.CompareBuildsRequest(before=A, after=B, threshold=float("nan")))
    assert code == grpc.StatusCode.INVALID_ARGUMENT
