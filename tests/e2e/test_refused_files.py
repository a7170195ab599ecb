"""A file that was refused keeps its build from looking proven, in every view and until it is mended."""

import json
import os

import pytest
from harness import A, B, receipt, row, settings, tree

NOTHING_FAILS = 'ASK { FILTER NOT EXISTS { ?cell kg:state "fail" } }'


def exit_codes(server):
    return [server.run(*command, "--build", A).returncode
            for command in [["gate"], ["validate"], ["export"], ["query", "-e", NOTHING_FAILS]]]


def too_large(path):
    path.touch()
    os.truncate(path, 1 << 30)


@pytest.mark.parametrize("spoil", [lambda path: path.write_text("{"), lambda path: path.symlink_to("nowhere"),
                                   too_large], ids=["broken", "link to nothing", "too large"])
def test_it_counts_each_time_that_it_breaks(server, spoil):
    folder = tree("tree", settings(), a=receipt(row()))
    path = folder / "evidence/kernels/b.json"
    for attempt in range(2):
        path.unlink(missing_ok=True)
        spoil(path)
        for _ in range(2):
            assert server.run("gate", folder, "--build", A, expect=3).stdout.count("b.json:1:") == 1
        assert exit_codes(server) == [2, 2, 3, 3]
        path.unlink()
        path.write_text(receipt(row(case=f"attempt {attempt}")))
        server.run("gate", folder, "--build", A, expect=0)
        assert exit_codes(server) == [0, 0, 0, 0]


@pytest.mark.parametrize("name", [os.fsdecode(b"\xff.json"), "/".join(["d" * 200] * 6) + ".json"],
                         ids=["not UTF-8", "too long"])
def test_so_does_one_whose_name_cannot_be_used(server, name):
    folder = tree("tree", settings(), a=receipt(row()))
    path = folder / "evidence/kernels" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(receipt(row(cos=0)))
    server.run("gate", folder, "--build", A, expect=3)
    server.run("gate", "--build", A, expect=2)


def test_it_counts_wherever_its_build_does(server):
    folder = tree("tree", settings(), a=receipt(row()), b="{")
    server.run("gate", folder, "--build", A, expect=3)
    server.run("ingest", tree("later", b=receipt(row("other"), sha=B)), expect=0)
    status = json.loads(server.run("status", "--format", "json", expect=0).stdout)
    assert status["verdict"] == "unproven" and "b.json" in status["blockers"][0]
    server.run("query", "-e", f"ASK {{ GRAPH kg:build:{A} {{}} GRAPH ?g {{}} }}", expect=3)


def test_a_query_of_a_build_tells_of_that_builds_broken_declarations(server):
    folder = tree("tree", settings(), a=receipt(row()))
    (folder / "x.probe.yaml").write_text("{")
    server.run("gate", folder, "--build", A, expect=3)
    server.run("gate", tree("sound", settings(), b=receipt(row(), sha=B)), "--build", B, expect=0)
    assert "x.probe.yaml" in server.run("query", "--build", A, "-e", NOTHING_FAILS, expect=3).stderr
    server.run("query", "--build", B, "-e", NOTHING_FAILS, expect=0)
    server.run("query", "-e", "ASK { GRAPH ?build { ?s ?p ?o } }", expect=0)
