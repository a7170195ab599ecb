"""An upload that is refused, or breaks off, may have had the failure."""

import threading
from pathlib import Path

import grpc
import pytest
from harness import A, B, receipt, row, settings, tree, wait_until
from results import junit

DECLARED = settings(kernels=(), hosts=["h"]).replace('"kernels": {}', '"kernels": {"k": {"checks": ["parity"]}}')


@pytest.fixture
def proven(server):
    Path("first.xml").write_text(junit("k.a"))
    Path("second.xml").write_text(junit("k.b"))
    server.run("gate", tree("t", DECLARED), "h=first.xml", "--build", A, expect=0)
    return server


def gate(server):
    return server.report("gate", "--build", A)


def write_broken():
    Path("symbols.ttl").write_text("<cut")
    return "symbols.ttl"


def start_of_upload(api, name):
    yield api.IngestRequest(options={"build": A})
    if name:
        yield api.IngestRequest(document={"name": name, "host": "h", "content": b"<testsuites>"})


def test_each_file_of_a_refused_upload_blocks_until_it_is_sent_again(proven):
    Path("cut.xml").write_text(junit("k.c")[:-20])
    proven.run("ingest", "h=first.xml", "h=second.xml", "h=cut.xml", "--build", A, expect=3)
    proven.restart()
    blockers = gate(proven)["blockers"]
    assert len(blockers) == 2 and "cut.xml:3" in blockers[0] and "second.xml: its upload failed" in blockers[1]
    proven.run("gate", "h=second.xml", "--build", A, expect=2)
    Path("cut.xml").write_text(junit("k.c"))
    assert "retracted" not in proven.run("gate", "h=cut.xml", "--build", A, expect=0).stdout


@pytest.mark.parametrize("cut", [20, 0])
def test_bytes_that_were_stored_before_are_not_those_that_were_refused(proven, cut):
    stored, failing = Path("first.xml").read_text(), junit("k.a:fail")
    Path("first.xml").write_text(failing[: len(failing) - cut])
    proven.run("ingest", write_broken(), "h=first.xml", "--build", A, expect=3)
    Path("first.xml").write_text(stored)
    proven.run("gate", "h=first.xml", "--build", A, expect=2)


def test_results_that_came_with_a_broken_declaration_are_missed(proven):
    proven.run("ingest", write_broken(), "h=second.xml", "--build", A, expect=3)
    proven.run("gate", "t", "--build", A, expect=2)
    proven.run("gate", "t", "h=second.xml", "--build", A, expect=0)


def test_a_refused_declaration_alone_blocks_nothing(proven):
    proven.run("ingest", write_broken(), "--build", A, expect=3)
    proven.run("gate", "--build", A, expect=0)


def test_a_receipt_blocks_the_build_that_it_names(proven):
    proven.run("ingest", tree("more", good=receipt(row(cos=0.5)), bad="{"), expect=3)
    assert gate(proven)["verdict"] == "unproven"
    assert not any("refused" in blocker for blocker in proven.report("gate", "--build", B)["blockers"])


@pytest.mark.parametrize("name", ["first.xml", ""])
def test_a_stream_that_ends_early_blocks_each_time_until_its_files_come(proven, api, name):
    for _ in range(2):
        with pytest.raises(grpc.RpcError):
            api.write.Ingest(start_of_upload(api, name))
        proven.run("gate", "t", "--build", A, expect=2)
        proven.run("gate", "h=first.xml", "--build", A, expect=0)


def test_a_client_that_goes_away_blocks(proven, api):
    gone = threading.Event()

    def stream():
        yield from start_of_upload(api, "second.xml")
        gone.wait()

    with pytest.raises(grpc.RpcError):
        api.write.Ingest(stream(), timeout=2)
    gone.set()
    wait_until(lambda: gate(proven)["verdict"] == "unproven")


def test_rows_that_are_refused_block(proven, api):
    with pytest.raises(grpc.RpcError):
        api.write.AddRows(api.AddRowsRequest(build=A, rows=[{"kernel": "k", "host": "h", "cos": 0.5}, {"host": "h"}]))
    proven.run("gate", "--build", A, expect=2)
    api.write.AddRows(api.AddRowsRequest(build=A, rows=[{"kernel": "k", "host": "h", "cos": 1, "maxdiff": 0}]))
    proven.run("gate", "--build", A, expect=0)
