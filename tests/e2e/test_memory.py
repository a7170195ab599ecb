"""What a server has in memory changes no answer."""

import os
from contextlib import ExitStack
from operator import attrgetter

import grpc
import pytest
from api import connect
from harness import FULL, A, B, C, Server, receipt, row, run, settings, states, tree
from histories import History
from results import junit

SEEDS = int(os.environ.get("KERNELGRAPH_SEEDS", 6 if FULL else 3))
D = "d" * 40


class Servers:
    """The first has the default settings. All get each call, and have to answer alike."""

    def __init__(self, stack, folder, *others):
        flags = [[], *others]
        self.servers = [stack.enter_context(Server(folder / f"log-{index}", *more)) for index, more in enumerate(flags)]
        self.stack = stack
        self.apis = [self.connect(server) for server in self.servers]

    def connect(self, server):
        # A shared connection would still be waiting to try the old process again.
        channel = grpc.insecure_channel(server.address, [("grpc.use_local_subchannel_pool", 1)])
        return connect(self.stack.enter_context(channel))

    def restart(self, index):
        self.servers[index].restart()
        self.apis[index] = self.connect(self.servers[index])

    def answers(self, method, request):
        """Of each server: its messages, or its refusal."""
        for api in self.apis:
            try:
                answer = attrgetter(method)(api)(iter(request) if isinstance(request, list) else request, timeout=120)
                yield list(answer) if isinstance(answer, grpc.Call) else [answer]
            except grpc.RpcError as error:
                assert error.code() in (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND), error
                yield error.details()

    def call(self, method, request):
        expected, *others = self.answers(method, request)
        for answer in others:
            assert answer == expected, f"{method}\n{request}"
        return expected


def ask(servers, history, build):
    """Gates a build in one of the many ways, and returns the cells."""
    api, project, random = history.api, history.project, history.random
    gate = api.GateRequest(project=project, scope={"build": build, "fresh": history.chance(0.1)},
                           undeclared=history.chance(0.3),
                           baseline=random.choice(history.builds) if history.chance(0.3) else "")
    answer = servers.call("read.Gate", gate)
    return [] if isinstance(answer, str) else answer[0].cells


def inspect(servers, history, build):
    api, project, random = history.api, history.project, history.random
    servers.call("read.ListBuilds", api.ListBuildsRequest(project=project, host=random.choice(["", "h1"])))
    servers.call("read.Export", api.ExportRequest(project=project, build=build))
    servers.call("read.GetHistory", api.GetHistoryRequest(project=project, scope={"build": build}, only_counting=True,
                                                          kernel=random.choice(["p0", "plain", "Tested", "orphan"])))
    servers.call("inspect.CompareBuilds", api.CompareBuildsRequest(gate={"project": project}, after=build,
                                                                   before=random.choice(history.builds)))
    if history.documents:
        servers.call("inspect.GetDocument",
                     api.GetDocumentRequest(project=project, document=random.choice(history.documents)))


def test_every_answer_is_that_of_a_server_with_room(tmp_path, generated):
    seen = set()
    with ExitStack() as stack:
        servers = Servers(stack, tmp_path, ["--keep-builds", 1], ["--memory", "1M"])
        for seed in range(SEEDS):
            api = servers.apis[0]
            history = History(api, servers.call, seed)
            for step in range(60):
                history.step()
                if step == 40 and seed % 3 == 0:
                    servers.restart(1 + seed % 2)
                servers.call("read.Gate", api.GateRequest(project=history.project, scope={"newest": True}))
                seen |= {(cell.state, cell.reused) for cell in ask(servers, history, history.some_build())}
            for build in [*history.builds, D]:
                ask(servers, history, build)
                inspect(servers, history, build)
            servers.call("read.Gate", api.GateRequest(project=history.project, scope={"all": True}))
    # The histories do reach across builds.
    assert {(api.STATE_FAIL, True), (api.STATE_PASS, True), (api.STATE_STALE, False)} <= seen


def test_a_file_that_is_neither_new_nor_reused_still_counts(tmp_path, generated):
    """Each fault is in a file that later ones have superseded in the index of newest rows."""
    with ExitStack() as stack:
        servers = Servers(stack, tmp_path, ["--memory", "1K"])
        api = servers.apis[0]
        history = History(api, servers.call, 0, settings=2)
        [first] = history.builds
        revisions = history.revisions[first]

        def on(device, driver):
            return {"host": "h1", "environment": {"device": device, "backend": "opencl", "driver": driver}}

        def contract_row(cos):
            return row("add", "h2", cos, revision=revisions["ops.fkc.md#add"])

        history.add_rows(first, [{"kernel": "p0", "revision": revisions["p0"], "findings": [], **on("A1", "old")}])
        history.add_rows(first, [{**contract_row(0.5), "findings": ["mismatch"]}])
        history.ingest([("unstamped.xml", junit(Tested_a="fail"), "h2")], build=first)
        history.ingest([*history.checkout(), ("stamped.xml", junit("Tested.a"), "h2")], build=first)
        history.build_unchanged(("other.xml", junit("Other.a"), "h2"))
        history.add_rows(history.builds[-1], [row("plain", **on("A1", "new"))])
        history.build_unchanged()
        # This device is not of the host's class, so the driver that it last had is the one above.
        history.add_rows(history.builds[-1], [row("plain", **on("B", "old")), contract_row(1)])
        history.build_unchanged()

        request = api.GateRequest(project=history.project, scope={"build": history.builds[-1]})
        [answer] = servers.call("read.Gate", request)
        cells = {(cell.kernel, cell.host, cell.check): cell for cell in answer.cells}
        assert 'driver "old" is now "new"' in cells["p0", "h1", api.CHECK_PARITY].reason
        assert cells["ops.fkc.md#add", "Cuda", api.CHECK_CLAIMS].state == api.STATE_FAIL
        assert any("unstamped.xml has a failure" in blocker for blocker in answer.blockers)


def test_the_default_graph_depends_on_the_log_alone(tmp_path, generated):
    """One server is asked all along, and another is restarted."""
    with ExitStack() as stack:
        servers = Servers(stack, tmp_path, ["--keep-builds", 2], ["--keep-builds", 2])
        history = History(servers.apis[0], servers.call, 1)
        export = history.api.ExportRequest(project=history.project)
        for step in range(80):
            history.step()
            list(servers.apis[1].read.Export(export))
            if step % 20 == 19:
                ask(servers, history, history.builds[0])
                servers.restart(2)
                fresh, asked, restarted = (sorted("".join(piece.text.decode() for piece in pieces).splitlines())
                                           for pieces in servers.answers("read.Export", export))
                assert fresh == asked == restarted and fresh


@pytest.fixture
def four_builds(server):
    server.run("ingest", tree("declared", settings()), expect=0)
    for build in [A, B, C, D]:
        server.run("ingest", tree(build, r=receipt(row(cos=0.5 if build == A else 1), sha=build)), expect=0)
    return server


FAILURES = "SELECT ?row { ?row kern:cos ?cos FILTER (?cos < 1) }"


@pytest.mark.parametrize("server", [["--memory", "2K"]], indirect=True)
def test_what_has_no_room_is_refused_with_a_question_that_works(four_builds):
    server = four_builds
    for query in [FAILURES, FAILURES.replace("{", "FROM kg:default {"), "DESCRIBE <urn:x>",
                  "CONSTRUCT WHERE { ?s ?p ?o }",
                  "ASK { GRAPH kg:latest { ?s ?p ?o } FILTER NOT EXISTS { ?row kern:cos 0.5 } }"]:
        refusal = server.run("query", "-e", query, expect=3)
        assert "has 4 rows in 4 builds" in refusal.stderr and "FROM kg:latest" in refusal.stderr and not refusal.stdout
    assert "--build SHA" in server.run("export", expect=3).stderr
    server.run("query", "-e", "ASK { GRAPH kg:latest { ?row kern:cos ?cos } }", expect=0)
    server.run("query", "-e", "SELECT * FROM kg:history { ?commit a kg:Commit }", expect=0)
    assert "r.json" in server.run("query", "-e", FAILURES.replace("{", f"FROM kg:build:{A} {{"), expect=0).stdout
    assert "build aaaaaaaa" in server.run("why", "k", "--all", expect=0).stdout


@pytest.mark.parametrize("server", [["--keep-builds", 1]], indirect=True)
def test_the_default_graph_has_builds_whose_rows_have_left_memory(four_builds):
    assert "r.json" in four_builds.run("query", "-e", FAILURES, expect=0).stdout


@pytest.mark.parametrize("server", [["--keep-builds", 1]], indirect=True)
def test_a_failure_whose_rows_have_left_memory_is_the_newest_again(four_builds):
    for build in [C, B, D]:
        assert states(four_builds.report("status")) == {("k", "h"): "pass"}
        four_builds.run("retract", "--build", build, "--reason", "a test", expect=0)
    assert states(four_builds.report("status")) == {("k", "h"): "fail"}


@pytest.mark.parametrize("flag, value", [("--keep-builds", "0"), ("--keep-builds", "many"), ("--memory", "0G"),
                                         ("--memory", "512"), ("--memory", "4X"), ("--memory", "1..G")])
def test_a_bad_amount_is_refused(flag, value):
    assert flag in run("serve", flag, value, expect=3).stderr
