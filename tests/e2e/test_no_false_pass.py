"""Each case differs in one way from a tree that is proven, on files and through a server."""

import json

import pytest
from harness import A, B, receipt, report, row, run, settings, states, tree

SYMBOL = """
<https://ont.paiml.dev/v1alpha1/symbol/{module}::k> a <https://ont.paiml.dev/v1alpha1/Symbol> ;
    sym:name "k" ; sym:module "{module}" ; sym:attribute "kernel" ; sym:resolved {resolved} ."""
SOUND = receipt(row())


def symbols(**resolved):
    return "@prefix sym: <https://ont.paiml.dev/v1alpha1/sym/> ." + "".join(
        SYMBOL.format(module=module, resolved=value) for module, value in resolved.items())


def case(code, declared=settings(), flags=(), ttl=None, **receipts):
    return code, declared, flags, ttl, receipts


CASES = {
    "sound": case(0, a=SOUND),
    "sound symbol": case(0, settings([]), ["--checks", "parity"], symbols(m="true"), a=SOUND),
    "empty tree": case(2, None),
    "receipts but no kernel": case(2, None, a=SOUND),
    "no receipts": case(2),
    "no rows": case(2, a=receipt()),
    "pattern matches nothing": case(2, flags=["--kernel", "other*"], a=SOUND),
    "one of two patterns matches nothing": case(2, flags=["--kernel", "k", "--kernel", "j"], a=SOUND),
    "check has no cell": case(2, flags=["--checks", "parity,safety"], a=SOUND),
    "evidence of another build": case(2, a=receipt(row(), sha=B)),
    "no evidence, all waived": case(
        2, settings(waivers=[{"kernel": "k", "reason": "later", "expires": "2999-01-01"}])),
    "no evidence, provenance alone": case(2, settings([]), ["--checks", "provenance"], symbols(m="true")),
    "no required host": case(2, settings(hosts=[]), a=SOUND),
    "host given by flag": case(0, settings(hosts=[]), ["--host", "h"], a=SOUND),
    "flag does not narrow the hosts": case(2, settings(hosts=["h", "absent"]), ["--host", "h"], a=SOUND),
    "ambiguous": case(2, settings([]), ["--checks", "parity"], symbols(m="true", n="true"), a=SOUND),
    "unresolved": case(2, settings([]), ["--checks", "parity"], symbols(m="true", n="false"), a=SOUND),
    "NaN cos": case(1, a=receipt(row(cos=float("nan")))),
    "NaN time": case(1, a=receipt(row(time=float("nan")))),
    "infinite cos": case(1, a=receipt(row(cos=float("inf")))),
    "NaN written as null": case(2, a=receipt(row(), row(parity={"cos": None, "maxdiff": None}))),
    "time of zero": case(2, a=receipt(row(time=0))),
    "fail, then pass in one file": case(1, a=receipt(row(cos=0.5), row())),
    "fail, then pass twice": case(1, a=receipt(row(cos=0.5)), b=SOUND, c=SOUND),
    "slow, then fast once": case(1, a=receipt(row(time=2)), b=SOUND),
    "slow, then fast twice": case(0, a=receipt(row(time=2)), b=SOUND, c=SOUND),
    "a broken file beside a sound one": case(3, a=SOUND, b="{"),
    "a broken declaration": case(3, ttl="<a:s> <a:p> .", a=SOUND),
    "a key twice": case(3, a=SOUND.replace('"cos": 1.0', '"cos": 0.1, "cos": 1.0')),
    "NaN in place of the numbers": case(2, a=receipt(row(), row(parity=float("nan")))),
    "an error in place of the numbers": case(2, a=receipt(row(), row(timing="error"))),
    "numbers in a list": case(2, a=receipt(row(), row(parity=[{"cos": 0.1}]))),
    "a worse number under another name": case(1, a=receipt(row(parity={"cos": 1, "maxdiff": 0, "cos_min": 0.2}))),
    "the file calls itself failed": case(1, a=SOUND.replace('"rows"', '"pass": false, "rows"')),
    "the row calls itself failed": case(1, flags=["--checks", "timing"], a=receipt(row(status="FAILED"))),
    "the row calls itself both": case(1, a=receipt(row(status="failed", **{"pass": True}))),
    "the row calls itself an error": case(1, a=receipt(row(status="error"))),
    "a passing summary above a failing row": case(1, a=json.dumps(
        {**json.loads(receipt({"oxide_vs_f64_cos": 0.5})), **row()})),
    "a failure under the abbreviated sha": case(2, a=SOUND, b=receipt(row(cos=0), sha=A[:7])),
    "a failure under names with stray spaces": case(1, a=receipt(row(), row(" k", "h\u00a0", cos=0))),
    "blank build": case(3, flags=["--build", ""], a=SOUND),
    "blank checks": case(3, flags=["--checks="], a=SOUND),
}


@pytest.mark.parametrize("name", CASES)
def test_gate(name, tmp_path, server):
    code, declared, flags, ttl, receipts = CASES[name]
    folder = tree(tmp_path / "tree", declared, **receipts)
    if ttl:
        (folder / "symbols.ttl").write_text(ttl)
    arguments = ["gate", folder, *flags, *([] if "--build" in flags else ["--build", A]), "--format", "json"]
    on_files = run(*arguments, expect=code)
    assert server.run(*arguments, expect=code).stdout == on_files.stdout
    if on_files.stdout:
        assert (json.loads(on_files.stdout)["verdict"] == "proven") == (code == 0)


def test_an_empty_path_is_not_covered_by_what_a_server_has(server):
    server.run("gate", tree("full", settings(), a=SOUND), "--build", A, expect=0)
    server.run("gate", tree("empty"), "--build", A, expect=2)
    server.run("gate", "absent", "--build", A, expect=3)
    server.run("gate", "--build", A, expect=0)


def test_a_broken_declaration_stays_with_its_build(server):
    folder = tree("tree", settings(), a=SOUND)
    (folder / "more.nt").write_text("<a:s> <a:p>")
    server.run("gate", folder, "--build", A, expect=3)
    server.restart()
    assert "more.nt:1:" in server.run("gate", "--build", A, expect=3).stdout


def test_branches_keep_their_own_kernels(server):
    main = tree("main", settings(["k"]), a=SOUND)
    branch = tree("branch", settings(["k", "new"]), a=receipt(row(), sha=B))
    server.run("gate", main, "--build", A, expect=0)
    server.run("gate", branch, "--build", B, expect=2)
    for _ in range(2):
        assert states(server.report("gate", "--build", A, expect=0)) == {("k", "h"): "pass"}
        assert states(server.report("gate", "--build", B, expect=2)) == {("k", "h"): "pass", ("new", "h"): "missing"}
        server.restart()


def test_projects_share_nothing(server):
    server.run("gate", tree("one", settings(project="one"), a=SOUND), "--build", A, expect=0)
    server.run("gate", tree("two", settings(project="two"), a=receipt(row(cos=0))), "--build", A, expect=1)
    server.run("gate", tree("three", settings(project="three")), "--build", A, expect=2)
    server.restart()
    for project, code in [("one", 0), ("two", 1), ("three", 2), ("default", 2)]:
        server.run("gate", "--build", A, "--project", project, expect=code)
    server.run("gate", "--build", A, cwd="one", expect=0)


def test_uploading_receipts_never_shrinks_what_is_required(server):
    full = tree("full", settings())
    (full / "evidence/kernels/REQUIRED_HOSTS").write_text("other\n")
    server.run("ingest", full, expect=0)
    partial = tree("partial", settings(), a=SOUND)
    server.run("ingest", partial, "--build", A, expect=0)
    server.run("gate", tree("receipts", a=SOUND), "--build", A, expect=2)
    server.run("ingest", "receipts", "--replace-declarations", expect=3)
    server.run("ingest", partial, "--build", A, "--replace-declarations", expect=0)
    server.run("gate", "--build", A, expect=0)


def test_an_export_in_the_tree_proves_nothing():
    folder = tree("tree", settings(), a=SOUND)
    (folder / "saved.nt").write_text(run("export", folder, expect=0).stdout)
    (folder / "evidence/kernels/a.json").unlink()
    answer = report("gate", folder, expect=2)
    assert "derived fact" in answer["warnings"][0]["message"]
    assert "parityOn" not in run("export", folder, expect=0).stdout


def test_a_flag_outranks_the_environment(server, monkeypatch):
    server.run("ingest", tree("good", settings(project="good"), a=SOUND), expect=0)
    monkeypatch.setenv("KERNELGRAPH_PROJECT", "good")
    monkeypatch.setenv("KERNELGRAPH_SERVER", "127.0.0.1:1")
    server.run("gate", "--build", A, expect=0)
    server.run("gate", "--build", A, "--project", "other", expect=2)


def test_the_project_is_found_from_a_subfolder(server):
    results = tree("tree", settings(project="engine")) / "results"
    results.mkdir()
    (results / "bad.json").write_text(receipt(row(cos=0)))
    server.run("ingest", "bad.json", cwd=results, expect=0)
    server.run("gate", "tree", "--build", A, expect=1)


def test_no_file_is_passed_over_in_silence():
    folder = tree("tree", settings(), a=SOUND)
    kernels = folder / "evidence/kernels"
    (folder / "results").mkdir()
    assert "no documents here" in run("gate", folder, folder / "results", expect=3).stderr

    (kernels / "unmounted").symlink_to("nowhere")
    run("gate", folder, expect=3)
    (kernels / "unmounted").unlink()

    (kernels / "rerun").mkdir()
    (kernels / "rerun/REQUIRED_HOSTS").write_text("absent")
    run("gate", folder, expect=3)
    (kernels / "rerun/REQUIRED_HOSTS").unlink()

    # Links neither hide a folder nor give a file a second vote.
    (kernels / "rerun/slow.json").write_text(receipt(row(time=2)))
    (folder / "evidence/current").symlink_to("kernels/rerun")
    (kernels / "latest.json").symlink_to("a.json")
    run("gate", folder, expect=1)


def test_one_declaration_does_not_replace_a_builds_set(server):
    folder = tree("tree", settings(), a=SOUND)
    (folder / "evidence/kernels/REQUIRED_HOSTS").write_text("absent\n")
    server.run("gate", folder, "--build", A, expect=2)
    server.run("gate", folder / "kernelgraph.yaml", "--build", A, expect=2)


def test_a_pass_says_what_it_left_out(server):
    folder = tree("tree", settings(), a=receipt(row(time=2)), b=SOUND, c=SOUND, d=receipt(row(cos=0)),
                  e=receipt(row(cos=0, sha=B), row(cos=0, revision="old"), row(cos=0, host="")))
    server.run("ingest", folder, expect=0)
    server.run("retract", "evidence/kernels/d.json", "--reason", "bad card", expect=0)
    server.restart()
    assert server.report("gate", "--build", A, expect=0)["notes"] == [
        "1 row did not count: not the sha of the file", "1 row did not count: no host",
        "1 row did not count: another revision", "1 file did not count: retracted",
        "flaky: timing of k on h passes by a majority of its runs"]
