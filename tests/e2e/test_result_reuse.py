"""Which results of other builds count for this one."""

import pytest
from harness import A, B, C, run, states
from results import ONE_RUN, SOURCED, TESTED, checkout, given, junit, write


def test_only_results_that_came_with_their_checkout_count_for_later_builds(server):
    folder = checkout("tree", SOURCED)
    server.run("ingest", folder, "--build", A, expect=0)
    server.run("ingest", *given("alone", [junit("K.a")]), "--build", A, expect=0)
    server.run("ingest", folder, *given("other", [junit("K.a")]), "--build", A, "--assume-build", C, expect=0)
    server.run("gate", "--build", A, expect=0)
    server.run("gate", folder, "--build", B, expect=2)
    server.run("ingest", folder, *given("with", [junit("K.a")]), "--build", A, expect=0)
    server.restart()
    assert "1 reused" in server.run("gate", folder, "--build", B, expect=0).stdout
    assert "K.a" in server.run("why", "k", "--build", B, expect=0).stdout
    assert "names no build" in server.run("ingest", *given("late", [ONE_RUN]), expect=3).stderr


def test_status_of_a_server_goes_by_the_newest_results(server):
    for build, text in [(A, junit(K_a="fail")), (B, junit("K.a"))]:
        server.run("gate", checkout("tree", TESTED), *given("run", [text]), "--build", build)
    assert states(server.report("status")) == {("k", "h"): "pass"}


def test_list_missing_prints_what_still_has_to_run(server):
    folder = checkout("tree", {"tests": ["K.*", "L.*"], "benchmarks": ["K"], "sources": ["k.cu"]})

    def missing(*flags, build=A):
        return server.run("gate", folder, "--build", build, "--list-missing", "--host", "h", *flags,
                          expect=0).stdout.split()

    assert missing() == ["K.*", "L.*"]
    assert missing("--checks", "timing") == ["K"]
    server.run("ingest", folder, *given("first", [junit("K.a", K_b="skip")]), "--build", A, expect=0)
    assert missing() == ["K.b", "L.*"]
    server.run("ingest", folder, *given("second", [junit("K.b", "L.a")]), "--build", A, expect=0)
    assert missing(build=B) == []
    write("tree/k.cu", "changed")
    assert missing(build=C) == ["K.*", "L.*"]
    assert "the hosts are h" in run("gate", folder, "--list-missing", "--host", "g", expect=3).stderr


def test_a_refused_file_keeps_its_build_unproven_until_it_is_mended_or_retracted(server):
    folder = checkout("tree", TESTED)
    server.run("gate", folder, *given("run", [ONE_RUN, "<testsuites>", "{"]), "--build", A, expect=3)
    server.restart()
    assert len(server.report("gate", "--build", A, expect=2)["blockers"]) == 2
    server.run("ingest", "g=" + str(write("run1.out", junit("K.b"))), "--build", A, expect=0)
    assert len(server.report("gate", "--build", A, expect=2)["blockers"]) == 2
    server.run("ingest", "h=" + str(write("run1.out", junit("K.b"))), "--build", A, expect=0)
    command = server.report("gate", "--build", A, expect=2)["blockers"][0].split("`")[1]
    server.run(*command.split()[1:], expect=0)
    server.run("gate", "--build", A, expect=0)


def test_a_left_over_file_is_not_reused_under_its_new_revision(server):
    for build, source, code in [(A, "", 0), (B, "new", 2)]:
        server.run("gate", checkout("tree", SOURCED, source=source), *given("run", [ONE_RUN]), "--build", build,
                   expect=code)
    assert "with other sources" in server.run("gate", "tree", "--build", C, expect=2).stdout
    server.run("gate", checkout("tree", SOURCED), "--build", "d" * 40, expect=0)


@pytest.mark.parametrize("text, says", [("<testsuites>", "was refused"), (junit(K_b="fail"), "has a failure")])
def test_passes_are_not_reused_without_what_stood_against_them(server, text, says):
    folder = checkout("tree", SOURCED)
    server.run("ingest", folder, *given("good", [ONE_RUN]), "--build", A, expect=0)
    server.run("gate", *given("bad", [text]), "--build", A)
    [blocker] = server.report("gate", folder, "--build", B, expect=2)["blockers"]
    assert says in blocker
    server.run("gate", folder, *given("again", [junit("K.a", "K.b")]), "--build", C, expect=0)
    server.run(*blocker.split("`")[1].split()[1:], expect=0)
    server.run("gate", folder, "--build", B, expect=0)
