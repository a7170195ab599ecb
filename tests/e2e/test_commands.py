"""What users see and type."""

import os
import pty
import re
import shutil
import socket
import subprocess

import pytest
import rdflib
from harness import A, B, ROOT, receipt, report, row, run, settings, states, tree

EXAMPLE = ROOT / "examples/engine"


def test_the_demo_catches_its_broken_kernel():
    printed = run("gate", "examples/probes", "--probe", "--host", "workstation", cwd=ROOT, expect=1).stdout
    assert re.search(r"invert +workstation +parity +found unwritten: out\[0\] was not written at n=1", printed)


@pytest.mark.parametrize("store", [[], ["--data", "log"]])
def test_an_error_starts_with_its_cause(store):
    folder = tree("tree", settings())
    (folder / "r.xml").write_text("<testsuite><testcase")
    said = run("gate", ".", "h=r.xml", "--build", "b1", *store, cwd=folder, expect=3).stderr
    assert said.startswith("r.xml:1:") and "invalid XML" in said.splitlines()[0]
    assert "did you mean `gate`?" in run("gat", expect=3).stderr


def test_status_is_a_table_with_the_worst_first():
    lines = [line.split() for line in run("status", EXAMPLE, expect=0).stdout.splitlines()]
    table = lines[lines.index(["kernel", "h100", "rtx4090"]) + 1:]
    assert table[:2] == [["softmax", "parity", "fail", "missing"], ["rope", "pass", "timing", "fail"]]


def test_why_shows_rows_against_limits():
    text = run("why", "softmax", EXAMPLE, expect=0).stdout
    assert "evidence/kernels/h100.json row 3" in text
    assert "parity fail: cos 0.9871 (needs at least 0.9999), maxdiff 0.043 (needs under 0.001)" in text
    assert "Measure the missing cells" in text
    assert "the nearest is softmax" in run("why", "sofmax", EXAMPLE, expect=3).stderr


def test_a_server_prints_what_the_files_do(server):
    example = shutil.copytree(EXAMPLE, "engine")  # away from this repository's commits
    server.run("ingest", example, expect=0)
    for command in [["status"], ["why", "rope"], ["export"], ["export", "--format", "turtle"]]:
        on_files = run(*command, example, "--build", "9f2c", expect=0).stdout
        assert server.run(*command, "--project", "engine", "--build", "9f2c", expect=0).stdout == on_files


def test_turtle_and_ntriples_are_one_graph_to_another_parser():
    def triples(syntax, *flags):
        return set(rdflib.Graph().parse(data=run("export", EXAMPLE, "--build", "9f2c", *flags).stdout, format=syntax))

    graph = triples("nt")
    assert graph == triples("turtle", "--format", "turtle")
    assert sum(str(value) == "fail" for _, name, value in graph if str(name) == "urn:kernelgraph:state") == 2


def test_every_exported_term_is_in_the_vocabulary():
    known = set(rdflib.Graph().parse(ROOT / "ontology/declarations/vocabulary.ttl").subjects())
    extras = {"revision": "r", "findings": ["x"], "entry": "e", "backend": "b", "driver": "d", "authoring": "a"}
    folder = tree("tree", settings(), a=receipt(row(**extras), row(sha=B)))
    text = run("export", folder).stdout + run("export", EXAMPLE, "--build", "9f2c").stdout
    used = set(rdflib.Graph().parse(data=text, format="nt").predicates())
    assert used - known == {rdflib.RDF.type, rdflib.RDFS.subClassOf}


def test_long_lists_are_cut_with_a_count():
    folder = tree("tree", settings([f"k{number}" for number in range(50)]))
    assert "... and 88 more (--all lists them)" in run("gate", folder, expect=2).stdout
    assert run("gate", folder, "--all", expect=2).stdout.count("no row from this host") == 100


def test_colour_only_on_a_terminal_and_never_from_a_file():
    hostile = "k\x1b[2J\nPROVEN"
    folder = tree("tree", settings([hostile]), a=receipt(row(hostile + "x")))
    for command in [["gate"], ["status"], ["why", hostile]]:
        text = run(*command, folder).stdout
        assert "\x1b" not in text and "\nPROVEN" not in text and "k\\x1b[2J" in text
    leader, follower = pty.openpty()
    run("gate", EXAMPLE, stdout=follower, env={**os.environ, "TERM": "xterm"})
    assert os.read(leader, 100).startswith(b"\x1b[1;31mFAILED")


SAVED_AS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "stray space": lambda text: ("\n \n" + text.replace("\n", "  \n\n")).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_read_the_same_however_they_were_saved(form):
    files = {
        "kernelgraph.yaml": "# limits\nschema: kernelgraph/v1\nthresholds:\n  ratio: 3\n",
        "more.ttl": "# facts\n@prefix s: <https://ont.paiml.dev/v1alpha1/sym/> .\n"
                    "<https://ont.paiml.dev/v1alpha1/symbol/m::k> s:equation 'é' .\n",
        "m.rs": "// unsafe\nmod m {\n  fn k() {}\n}\n",
        "evidence/kernels/REQUIRED_HOSTS": "# ours\nbüro # upstairs\nh\n",
        "evidence/kernels/EXPECTED_KERNELS": "# count\n1\n",
        "evidence/kernels/k/EXEMPTION": "\n",
        "evidence/kernels/k/kernel.json": '{"schema": "apr-kernel/v1",\n"module": "m", '
                                          '"reference": "r", "source": "m.rs"}',
        "evidence/kernels/k/a.json": receipt(row(time=2, register_budget=8), row(host="büro")),
    }
    for root, save in [("clean", str.encode), ("saved", SAVED_AS[form])]:
        for name, text in files.items():
            path = tree(root) / name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(save(text))
    assert report("gate", "saved", expect=0) == report("gate", "clean", expect=0)
    assert run("export", "saved").stdout == run("export", "clean").stdout


def test_every_bad_file_is_named_with_its_place_and_the_rest_is_judged():
    folder = tree("tree", settings(), good=receipt(row()), bad='{\n\n "schema":   ?', other='{"schema": "x"}')
    kernels = folder / "evidence/kernels"
    (kernels / "dangling.json").symlink_to("nowhere")
    os.mkfifo(kernels / "pipe.json")
    (kernels / "loop").symlink_to(kernels.resolve())
    (kernels / os.fsdecode(b"\xff.json")).write_text(receipt())
    with open(kernels / "huge.json", "w") as huge:
        huge.truncate(1 << 30)
    (kernels / "EXPECTED_KERNELS").write_text("# count\n  two\n")
    (folder / "symbols.nt").write_text("<a:s> <a:p> <a:o> .\n<a:s> <a:p> oops .\n")
    (folder / "package.json").write_text("unrelated")
    result = run("gate", folder, expect=3)
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == [
        "evidence/kernels/EXPECTED_KERNELS:2:3", "evidence/kernels/bad.json:3:14", "evidence/kernels/dangling.json:1:1",
        "evidence/kernels/huge.json:1:1", "evidence/kernels/other.json:1:12", "evidence/kernels/pipe.json:1:1",
        "evidence/kernels/\\xff.json:1:1", "symbols.nt:2:13"]
    assert "2 passed" in result.stdout
    assert run("gate", folder / "package.json", expect=3).stderr.startswith("package.json:1:1: ")


def test_a_source_outside_the_tree_is_never_read(tmp_path):
    (tmp_path / "secret.rs").write_text("fn k() {}")
    manifest = tree("tree") / "evidence/kernels/kernel.json"
    (tmp_path / "tree/link.rs").symlink_to("../secret.rs")
    for source in ["../secret.rs", f"{tmp_path}/secret.rs", "link.rs"]:
        manifest.write_text('{"schema": "apr-kernel/v1", "kernel": "k", "source": "%s"}' % source)
        assert "is not in the tree" in run("gate", "tree", expect=2).stdout


def test_retraction(server):
    server.run("ingest", tree("first", settings(), a=receipt(row())), expect=0)
    server.run("ingest", tree("second", a=receipt(row(cos=0))), expect=0)
    server.run("export", expect=0)
    label = re.search(r"evidence/kernels/a.json@\w+", server.run("gate", "--build", A, expect=1).stdout)[0]
    assert label in server.run("retract", "evidence/kernels/a.json", "--reason", "bad card", expect=3).stderr
    server.run("retract", label, expect=3)
    server.run("retract", "absent.json", "--reason", "bad card", expect=3)
    assert server.run("retract", label, "--reason", "bad card", expect=0).stdout == f"Retracted {label}\n"
    assert "Already" in server.run("retract", label, "--reason", "bad card", expect=0).stdout
    assert server.run("export").stdout == run("export", "first").stdout
    server.restart()
    assert "Retracted earlier" in server.run("ingest", "second", expect=0).stdout
    server.run("gate", "--build", A, expect=0)
    server.run("retract", "--build", "aaaa", "--reason", "all of it", expect=0)
    server.run("gate", "--build", A, expect=2)


def test_status_on_a_server_takes_the_newest_build_of_each_cell(server):
    assert "nothing was judged" in server.run("status", expect=0).stdout
    server.run("ingest", tree("old", settings(["k", "j"]), a=receipt(row(cos=0), row("j"))), expect=0)
    server.run("ingest", tree("new", b=receipt(row(), sha=B)), expect=0)
    server.run("ingest", tree("late", c=receipt(row(cos=0.1))), expect=0)
    assert states(server.report("status", expect=0)) == {("k", "h"): "pass", ("j", "h"): "pass"}


def test_the_build_comes_from_ci_or_git_or_is_asked_for(server, monkeypatch):
    folder = tree("tree", settings(), a=receipt(row()))
    monkeypatch.setenv("KERNELGRAPH_SERVER", server.address)
    assert "pass --build" in run("gate", folder, expect=3).stderr
    monkeypatch.setenv("GITHUB_SHA", A)
    assert report("gate", folder, expect=0)["build"] == A
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in [["init", "-q"], ["add", "."], ["commit", "-q", "-m", "start"]]:
        subprocess.run([*git, *words], check=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert report("gate", folder, expect=2)["build"] == head


def test_a_server_that_is_down_or_silent_is_exit_4():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = "127.0.0.1:%d" % silent.getsockname()[1]
        assert "is not available" in run("gate", "--server", address, "--build", A, expect=4).stderr
        silent.listen()
        assert "did not answer" in run("status", "--server", address, "--timeout", 1, expect=4).stderr


@pytest.mark.parametrize("arguments", [
    [], ["frob"], ["gate", "--frob"], ["gate", "--checks", "speed"], ["gate", "--format", "xml"], ["gate", ""],
    ["why"], ["serve", "--listen", "nowhere"], ["serve", "--listen", "0.0.0.0:0"],
    ["status", ".", "--server", "127.0.0.1:1"], ["retract", "a.json", "--reason", "r"],
])
def test_bad_usage_is_exit_3(arguments):
    assert run(*arguments, expect=3).stderr.startswith("kernelgraph: ")
