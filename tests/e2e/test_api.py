"""The gRPC API, through a client generated from the protos."""

import math
import os
import subprocess
import sys

import grpc
from api import refusal
from harness import A, B, C, ROOT, receipt, row, settings, tree


def stream(api, *parts):
    return iter([api.IngestRequest(**part) for part in parts])


def document(name, text):
    return {"document": {"name": name, "content": text.encode()}}


def pages(call, request, field):
    while True:
        page = call(request)
        yield list(getattr(page, field))
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def test_the_example_client(server, generated):
    output = subprocess.run([sys.executable, ROOT / "examples/python/missing_hosts.py", server.address,
                             ROOT / "examples/engine"], env={**os.environ, "PYTHONPATH": str(generated)},
                            capture_output=True, text=True, check=True).stdout
    assert output.splitlines() == ["Missing at 9f2c41d0:",
                                   "  softmax: parity ['rtx4090'], timing ['rtx4090']",
                                   "After a parity row for softmax on rtx4090:",
                                   "  softmax: parity [], timing ['rtx4090']"]


def test_health_and_reflection(api):
    serving = b"\x08\x01"
    check = api.channel.unary_unary("/grpc.health.v1.Health/Check")
    assert check(b"") == serving
    assert check(b"\x0a\x1bkernelgraph.v1.QueryService") == serving
    reflect = api.channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    list_services = b"\x3a\x00"
    assert b"kernelgraph.v1.IngestService" in next(reflect(iter([list_services])))


def test_a_batch_is_all_or_nothing(api):
    good = document("good.json", receipt(row()))
    for parts, cause in [
        ([{"options": {}}, good], "without `commit`"),
        ([good, {"commit": {}}], "`options` has to come first"),
        ([{"options": {}}, good, {"commit": {}}, good], "after `commit`"),
        ([{"options": {}}, {"more": b"x"}], "has to follow a document"),
        ([{"options": {}}, good, document("bad.json", '{\n\n "schema":   ?'), {"commit": {}}], "bad.json:3:14: "),
        ([{"options": {}}, good, document("../up.json", receipt()), {"commit": {}}], "relative path"),
        ([{"options": {}}, good, document("notes.txt", ""), {"commit": {}}], "not a document"),
        ([{"options": {}}, good, document("kernelgraph.yaml", "a: 1"), {"commit": {}}], "kernelgraph.yaml:1:1: "),
        ([{"options": {}}, good, *[{"more": b" " * (8 << 20)}] * 17], "has more than 134,217,728 bytes"),
        ([{"options": {}}, *[document("é" * 400 + f"{n}.json", "") for n in range(50)], {"commit": {}}], "is empty"),
    ]:
        code, message = refusal(api.write.Ingest, stream(api, *parts))
        assert (code, cause in message) == (grpc.StatusCode.INVALID_ARGUMENT, True), message
    assert not any(entry.added or entry.declarations for entry in api.read.ListLog(api.ListLogRequest()).entries)


def test_ingest_is_idempotent_and_keeps_other_bytes_beside_the_old(api):
    def ingest(text, **options):
        halves = [document("a.json", text[:9]), {"more": text[9:].encode()}]
        answer = api.write.Ingest(stream(api, {"options": options}, *halves, {"commit": {}}))
        return answer.sequence, answer.receipts[0].document, answer.receipts[0].outcome

    added, unchanged = api.StoredReceipts.OUTCOME_ADDED, api.StoredReceipts.OUTCOME_UNCHANGED
    assert ingest(receipt(row())) == (1, "a.json", added)
    assert ingest(receipt(row())) == (1, "a.json", unchanged)
    assert ingest(receipt(row()), assume_build=B) == (1, "a.json", unchanged)
    sequence, label, outcome = ingest(receipt(row(cos=0)))
    assert (sequence, label[:7], outcome) == (2, "a.json@", added)
    assert ingest(receipt(row(cos=0))) == (2, label, unchanged)
    assert ingest(receipt(row(), sha=""), assume_build=B)[::2] == (3, added)
    assert ingest(receipt(row(), sha=""), assume_build=C)[::2] == (4, added)


def test_typed_rows_come_back_as_they_went_in(api, server):
    server.run("ingest", tree("tree", settings()), expect=0)
    sent = api.Row(kernel="k", host="h", cc="9.0", cos=0.1 + 0.2, maxdiff=5e-324, time_us=math.inf, baseline_us=2,
                   registers=0, case_name='n="1"', entries=["e"], revision="r", authoring="cuda",
                   environment={"device": "d", "backend": "b", "driver": "1", "compiler": "c", "probe": "p"},
                   parity_failed=True, timing_failed=True, findings=["x"], tree_dirty=True, gpu_shared=True)
    request = api.AddRowsRequest(build=A.upper(), rows=[sent])
    assert api.write.AddRows(request).sequence == api.write.AddRows(request).sequence
    [entry] = api.read.GetHistory(api.GetHistoryRequest(kernel="k")).entries
    assert (entry.row, entry.build, entry.counts) == (sent, A, False)

    api.write.AddRows(api.AddRowsRequest(build=A, rows=[{"kernel": "k", "host": "h", "cos": math.nan}]))
    assert api.read.Gate(api.GateRequest(scope={"build": A})).verdict == api.VERDICT_FAILED
    for bad in [{"rows": [sent]}, {"build": A}, {"build": A, "rows": [{"kernel": "k"}]},
                {"build": A, "rows": [sent], "name": "kernel.json"}]:
        assert refusal(api.write.AddRows, api.AddRowsRequest(**bad))[0] == grpc.StatusCode.INVALID_ARGUMENT


def test_the_gate_needs_a_scope(api, server):
    server.run("ingest", tree("tree", settings(), a=receipt(row())), expect=0)
    for scope in [{}, {"build": ""}, {"all": False}, {"build": "aaa"}, {"build": "1234"}]:
        assert refusal(api.read.Gate, api.GateRequest(scope=scope))[0] == grpc.StatusCode.INVALID_ARGUMENT


def test_pages_show_one_moment(api, server):
    server.run("ingest", tree("tree", settings(["a", "b", "c"], ["h", "i"])), expect=0)
    request = api.GateRequest(scope={"build": A}, checks=[api.CHECK_PARITY], list_hosts=["h"], page_size=2)
    listing = pages(api.read.Gate, request, "cells")
    first = next(listing)
    server.run("ingest", tree("later", a=receipt(row("a"), row("c"))), expect=0)
    assert [(cell.kernel, cell.state) for page in [first, *listing] for cell in page] == [
        (name, api.STATE_MISSING) for name in "abc"]
    for token, code in [("999.1", grpc.StatusCode.ABORTED), ("nonsense", grpc.StatusCode.INVALID_ARGUMENT)]:
        request.page_token = token
        assert refusal(api.read.Gate, request)[0] == code


def test_lists_filter_and_page(api, server):
    declared = settings().replace('"k": {}', '"k": {"tags": ["norm"]}, "j": {}, "other": {}')
    server.run("ingest", tree("one", declared, a=receipt(row(), row(host="i", time=2))), "--build", A, expect=0)
    server.run("ingest", tree("two", b=receipt(row(cos=0), sha=B)), expect=0)
    server.run("ingest", "two", "--project", "second", expect=0)
    server.run("retract", "evidence/kernels/b.json", "--reason", "bad card", "--project", "second", expect=0)

    def listed(method, field, key, **request):
        message = getattr(api, method + "Request")(page_size=1, **request)
        return [key(item) for page in pages(getattr(api.read, method), message, field) for item in page]

    assert listed("ListProjects", "projects", str) == ["default", "second"]
    assert listed("ListKernels", "kernels", lambda k: k.id, kernels=["?"]) == ["j", "k"]
    assert listed("ListKernels", "kernels", lambda k: (k.id, k.max_ratio), tags=["norm"]) == [("k", 1.2)]
    assert listed("ListBuilds", "builds", lambda b: (b.sha, b.rows, bool(b.declarations))) == [
        (B, 1, False), (A, 2, True)]
    assert listed("ListBuilds", "builds", lambda b: b.sha, host="i") == [A]
    assert listed("GetHistory", "entries", lambda e: (e.build, e.parity.state, e.counts), kernel="k",
                  hosts=["h"]) == [(B, api.STATE_FAIL, True), (A, api.STATE_PASS, False)]
    assert listed("GetHistory", "entries", lambda e: e.timing.state, kernel="k", scope={"build": A},
                  only_counting=True, check=api.CHECK_TIMING) == [api.STATE_PASS, api.STATE_FAIL]
    assert listed("ListMissingHosts", "gaps", lambda g: (g.kernel, list(g.parity_hosts)), scope={"build": B}) == [
        ("j", ["h"]), ("other", ["h"])]
    assert listed("ListLog", "entries", lambda e: (len(e.added), e.retraction_reason, "@" in e.writer),
                  project="second") == [(1, "", True), (0, "bad card", True)]
    assert "no kernel matches" in api.read.ListMissingHosts(api.ListMissingHostsRequest(kernels=["x"])).blockers[0]
    assert refusal(api.read.GetHistory, api.GetHistoryRequest(kernel="kk"))[0] == grpc.StatusCode.NOT_FOUND
