"""The JSON API, the badge, and `serve PATH`."""

import json
import os
import shutil
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from google.protobuf import json_format
from harness import A, B, FileServer, receipt, row, run, settings, tree, wait_until
from probes import add_kernel, project
from two_builds import two_builds

GREEN = "#1a7f37"


def get(server, target, status=200):
    response = server.http(f"/api/v1/{target}")
    assert (response.status, response.getheader("Content-Type")) == (status, "application/json"), response.text
    return json.loads(response.text)


def badge(server, parameters=""):
    response = server.http(f"/badge.svg?{parameters}")
    assert (response.status, response.getheader("Cache-Control")) == (200, "no-store")
    word = ElementTree.fromstring(response.text).get("aria-label").split()[-1]
    assert (GREEN in response.text) == (word == "proven")
    return word


def test_an_answer_is_the_rpcs_own_message(server, api):
    server.run("ingest", two_builds(), expect=0)
    answer = get(server, "gate?build=aaaaaaa&list_states=fail&list_states=STATE_MISSING&checks=parity")
    request = api.GateRequest(scope={"build": A}, list_states=["STATE_FAIL", "STATE_MISSING"], checks=["CHECK_PARITY"])
    assert json_format.ParseDict(answer, api.GateResponse()) == api.read.Gate(request)
    assert len(answer["cells"]) == 3
    for route in ["missing-hosts", "kernels", "builds", "history?kernel=fixed", "projects", "log", "jobs", "workers"]:
        assert get(server, route)["next_page_token"] == ""


def test_the_matrix_has_every_cell_of_the_gate_worst_first(server):
    server.run("ingest", two_builds(), expect=0)
    first = get(server, "matrix?page_size=3")
    rows = first["rows"] + get(server, f"matrix?page_token={first['next_page_token']}")["rows"]
    assert [one["kernel"] for one in rows[:3]] == ["broken", "hopeless", "silenced"]
    cells = {(one["kernel"], column["host"], column["check"], state)
             for one in rows for column, state in zip(first["columns"], one["states"])}
    assert cells == {(cell["kernel"], cell["host"], cell["check"], cell["state"])
                     for cell in get(server, "gate")["cells"]}


@pytest.mark.parametrize("target, status, words", [
    ("gate?biuld=a", 400, "expected one of"), ("gate?build=", 400, "build"), ("gate?checks=speed", 400, "Check"),
    (f"gate?build={A}&all=true", 400, "not both"), (f"gate?build={A}&build={B}", 400, "twice"),
    ("gate?page_size=-1", 400, "page_size"), ("gate?kernels=%FF", 400, "kernels"), ("gate?fresh=1", 400, "bool"),
    ("history?kernel=nobody", 404, "nobody"), ("document?document=a.json", 404, "no document")])
def test_a_bad_request_is_explained(server, target, status, words):
    assert words in get(server, target, status)["message"]


def test_the_api_only_reads(server):
    assert server.http("/api/v1/gate", "POST", "{}").status == 405
    assert [server.http(f"/api/v1/{name}").status for name in ["ingest", "retract", "submit"]] == [404] * 3


def test_the_badge_is_green_only_while_the_latest_build_is_proven(server):
    assert badge(server) == "error"
    server.run("ingest", tree("one", settings(hosts=["h", "g"]), a=receipt(row(), row(host="g"))), expect=0)
    assert badge(server) == "proven"
    assert [badge(server, wrong) for wrong in ["project=other", "kernels=nobody", "build=zz", "projekt=other"]] == [
        "error", "unproven", "error", "error"]
    server.run("ingest", tree("two", b=receipt(row(), sha=B)), expect=0)
    assert (badge(server), badge(server, f"build={A}")) == ("unproven", "proven")
    server.run("ingest", tree("three", c=receipt(row(host="g", cos=0), sha=B)), expect=0)
    assert badge(server) == "failed"
    assert ">kernels bbbbbbbb<" in server.http("/badge.svg").text
    assert ">kernels bbbbbbbb in part<" in server.http("/badge.svg?checks=timing").text


def test_a_receipt_that_the_gate_refused_keeps_the_badge_from_green(server):
    server.run("gate", tree("tree", settings(), a=receipt(row()), cut='{"schema": '), "--build", A, expect=3)
    assert badge(server) == "unproven"


def test_a_document_comes_back_as_it_was_sent(server):
    first, second = receipt(row(), row(cos=0.5)), json.dumps(json.loads(receipt(row(cos=0.25), sha=B)))
    server.run("ingest", tree("one", settings(), a=first), expect=0)
    server.run("ingest", tree("two", a=second), expect=0)
    names = [entry["document"] for entry in get(server, "history?kernel=k")["entries"]]
    assert [server.http(f"/api/v1/document/raw?document={quote(name)}").text for name in names[:2]] == [second, first]
    excerpt = get(server, f"document?document={names[1]}&row_index=1")
    marked = "".join(excerpt["lines"][excerpt["first_marked_line"] - 1:excerpt["last_marked_line"]])
    assert '"cos": 0.5' in marked and '"cos": 1.0' not in marked
    assert json.loads(excerpt["row_json"]) == json.loads(first)["rows"][1]
    assert "\n".join(get(server, "document?document=kernelgraph.yaml")["lines"]) == settings()
    get(server, f"document?project=other&document={names[1]}", 404)


def test_served_files_are_judged_anew_as_they_change():
    folder = tree("tree", settings(), a=receipt(row()))
    with FileServer(folder) as server:
        assert badge(server) == "proven"
        path = folder / "evidence/kernels/a.json"
        before = path.stat()
        path.write_text(receipt(row(cos=0.5)))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        wait_until(lambda: badge(server) == "failed")
        assert get(server, "matrix?all=true&page_size=100000")["gate"]["verdict"] == "VERDICT_FAILED"
        path.write_text(receipt(row()))
        wait_until(lambda: badge(server) == "proven")
        shutil.rmtree(folder)
        wait_until(lambda: badge(server) == "unproven")
        assert "no such file" in get(server, "gate")["refused"][0]["message"]
        server.stop()
    assert os.listdir() == []


def test_a_page_of_files_that_have_changed_many_times_has_expired():
    folder = tree("tree", settings(), a=receipt(row()))
    with FileServer(folder) as server:
        token = get(server, "gate?page_size=1")["next_page_token"]
        # The server keeps the declarations of 32 readings.
        for edit in range(33):
            tree(folder, b=receipt(row(cos=edit % 2)))
            wait_until(lambda: badge(server) == ["failed", "proven"][edit % 2])
        assert "expired" in server.http(f"/api/v1/gate?page_size=1&page_token={token}").text


def test_served_files_are_also_the_project_that_they_name():
    folder = tree("tree", settings(project="engine"), a=receipt(row()))
    with FileServer(folder) as server:
        verdicts = {name: get(server, f"gate?project={name}")["verdict"] for name in ["default", "engine", "other"]}
    assert verdicts == {"default": "VERDICT_PROVEN", "engine": "VERDICT_PROVEN", "other": "VERDICT_UNPROVEN"}


def test_an_edit_of_a_served_kernel_takes_its_proof_away():
    folder = project()
    run("gate", folder, "--probe", "--host", "one", "--build", A, "--out", folder / "evidence/kernels", expect=0)
    with FileServer(folder) as server:
        assert badge(server) == "proven"
        add_kernel(folder, "a", store="y[i] = 0")
        wait_until(lambda: badge(server) == "unproven")


def test_a_served_result_file_is_watched_too():
    folder = tree("tree", settings().replace('"k": {}', '"k": {"tests": ["K.*"], "checks": ["parity"]}'))
    suite = '<testsuite name="K"><testcase classname="K" name="T">{}</testcase></testsuite>'
    (folder / "tests.xml").write_text(suite.format(""))
    with FileServer(folder, folder / "tests.xml", "--host", "h") as server:
        assert badge(server) == "proven"
        (folder / "tests.xml").write_text(suite.format("<failure/>"))
        wait_until(lambda: badge(server) == "failed", seconds=60)
        [entry] = get(server, "history?kernel=k")["entries"]
        assert "<failure/>" in get(server, f"document?document={quote(entry['document'])}")["lines"][0]


def test_served_files_give_their_documents_alone_and_take_no_writes():
    folder = tree("tree", settings(), a=receipt(row()))
    (folder / "notes.json").write_text("{}")
    with FileServer(folder) as server:
        assert get(server, "document?document=evidence/kernels/a.json")["total_lines"] > 1
        for name in ["notes.json", "../tree/kernelgraph.yaml", folder.resolve() / "kernelgraph.yaml"]:
            get(server, f"document?document={name}", 404)
        assert "only shows files" in server.run("ingest", folder, expect=4).stderr
        assert get(server, "workers")["workers"] == []
    assert "no such file" in run("serve", "nowhere", expect=3).stderr
    assert "excludes" in run("serve", folder, "--data", "data", expect=3).stderr
