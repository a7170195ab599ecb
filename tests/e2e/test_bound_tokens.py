"""A token for one project learns nothing of others, and one for a host cannot speak for another."""

import json
from pathlib import Path

import grpc
import pytest
from api import batch, refusal
from harness import A, B, receipt, row, settings, states, tree
from probes import project
from results import checkout, junit, nvbench, write
from scripted_worker import attending, completion, lease
from tokens import ALL_ROLES, Token

pytestmark = pytest.mark.usefixtures("generated")
on_sqlite = pytest.mark.parametrize("data", ["sqlite"], indirect=True)


@pytest.fixture
def ci(server):
    return Token(server.data, ALL_ROLES, name="ci")


@pytest.fixture
def runner(server):
    return Token(server.data, "read,ingest,worker", "--host", "one", name="runner")


def gate(server, token, *arguments, expect, build=A):
    return server.run("gate", *arguments, "--build", build, env=token.env, expect=expect)


def queue_jobs(server, token, folder, name="default"):
    gate(server, token, folder, "--project", name, "--probe", "--wait", "0", expect=2)


def log_of(server, token):
    return json.loads(server.http("/api/v1/log", headers=token.headers).text)["entries"]


def test_no_answer_names_another_project(server, ci):
    mine = Token(server.data, ALL_ROLES, "--project", "mine")
    theirs = Token(server.data, "worker", "--project", "hidden", name="hidden")
    queue_jobs(server, ci, project(kernels=("hidden",)), "hidden")
    api = mine.api(server)
    with attending(theirs.api(server), name="hidden"):
        lease(theirs.api(server), "hidden")
        for command in [["status"], ["gate", "--build", A], ["query", "-e", "ASK {}"], ["hosts"], ["jobs"], ["export"]]:
            answer = server.run(*command, "--project", "mine", env=mine.env)
            assert "hidden" not in answer.stdout + answer.stderr, command
        for route in ["projects", "workers", "gate?project=mine", "matrix?project=mine"]:
            answer = server.http(f"/api/v1/{route}", headers=mine.headers)
            assert answer.status == 200 and "hidden" not in answer.text
        assert [token.id for token in api.access.ListTokens(api.ListTokensRequest()).tokens] == [mine.id]
        assert "hidden" in server.run("status", "--project", "mine", env=ci.env).stdout
        assert "only for hidden" in server.run("hosts", env=ci.env).stdout
    assert refusal(api.jobs.CancelJobs, api.CancelJobsRequest(project="mine", jobs=[1]))[0] == grpc.StatusCode.NOT_FOUND
    there, absent = (server.run("status", "--project", name, env=mine.env, expect=4) for name in ["hidden", "absent"])
    assert there.stderr.replace("hidden", "absent") == absent.stderr


@on_sqlite
def test_a_projects_admin_cannot_reach_beyond_it(server, ci):
    admin = Token(server.data, "admin", "--project", "p")
    for flags in [[], ["--project", "q"]]:
        server.run("token", "create", "wider", "--role", "read", *flags, env=admin.env, expect=4)
    assert "no token" in server.run("token", "revoke", ci.id, env=admin.env, expect=3).stderr


def test_a_projects_worker_leases_and_sways_only_that_project(server, ci):
    folder = project(requires=["float64"])
    queue_jobs(server, ci, folder, "q")
    queue_jobs(server, ci, folder, "p")
    api, shared = Token(server.data, "worker", "--project", "p").api(server), ci.api(server)
    able = [{"name": "float64", "kind": "device-optional", "available": True}]
    with attending(api, capabilities=able):
        assert lease(api).job.project == "p"
    with attending(shared, capabilities=able):
        assert shared.work.Complete(completion(shared, lease(shared))).accepted

    def parity(name):
        return states(json.loads(gate(server, ci, folder, "--project", name, "--format", "json", build=B,
                                      expect=None).stdout))["a", "one"]

    # Of the same host and machine, but with another driver and no float64.
    with attending(api, capabilities=[{**able[0], "available": False}], driver="2"):
        assert (parity("p"), parity("q")) == ("unsupported", "pass")
    server.restart()
    assert parity("q") == "pass"


def test_a_worker_cannot_take_anothers_host_id_or_lease(server, ci, runner):
    queue_jobs(server, ci, project(hosts=("two",)))
    mine, theirs = runner.api(server), Token(server.data, "worker", "--host", "two").api(server)
    assert refusal(lambda host: attending(mine, host=host).__enter__(), "two")[0] == grpc.StatusCode.PERMISSION_DENIED
    with attending(theirs, host="two"):
        [listed] = mine.jobs.ListWorkers(mine.ListWorkersRequest()).workers
        for name in ["w", listed.id]:
            assert refusal(lambda one: lease(mine, one), name)[0] == grpc.StatusCode.FAILED_PRECONDITION
        with attending(mine), attending(mine, name=listed.id):
            held = lease(theirs)
        assert not mine.work.Complete(completion(mine, held)).accepted
        assert not mine.work.Complete(mine.CompleteRequest(lease=held.lease, refusal="no")).accepted
        assert theirs.work.Complete(completion(theirs, held)).accepted


@on_sqlite
def test_evidence_of_another_host_is_refused_in_every_form(server, ci, runner):
    hosts = {"one": {"device": "Small"}, "two": {"device": "Large"}}
    server.run("ingest", checkout("tree", {"tests": ["K.*"]}, hosts), "--build", A, env=ci.env, expect=0)
    before = log_of(server, ci)
    ledger = [{"kernel_revision_hash": 1, "backend": "Cuda", "dtypes": ["F32"], "claim": "x", "result": "pass"}]
    for arguments in [[write("a.json", receipt(row(host="one"), row(host="two")))],
                      [write("b.json", receipt(row(host="")))],
                      [f"two={write('c.xml', junit('K.a'))}"],
                      ["c.xml", "--host", "two"],
                      [write("d.json", nvbench(Large=1))],
                      [f"one={write('e.json', nvbench(Small=1, Large=1))}"],
                      [f"two={write('f.xml', '<testsuites><testcase')}"],
                      [write(".fkc-verified-ledger.json", json.dumps(ledger))]]:
        assert 'speaks only for the host "one"' in gate(server, runner, *arguments, expect=4).stderr, arguments
    api = runner.api(server)
    rows = api.AddRowsRequest(build=A, rows=[{"kernel": "k", "host": "two", "cos": 1}])
    assert refusal(api.write.AddRows, rows)[0] == grpc.StatusCode.PERMISSION_DENIED
    assert [entry for entry in log_of(server, ci) if entry["added"] or entry["declarations"]] == before
    answer = json.loads(gate(server, runner, "tree", "one=c.xml", "--format", "json", expect=2).stdout)
    assert states(answer) == {("k", "one"): "pass", ("k", "two"): "missing"}


@on_sqlite
def test_a_runner_cannot_change_what_is_required(server, ci, runner):
    both = tree("both", settings(hosts=("one", "two")), a=receipt(row(host="two", cos=0), sha=B))
    server.run("ingest", both, "--build", A, env=ci.env, expect=0)
    fewer = tree("fewer", settings(hosts=("one",)), b=receipt(row(host="one")))
    for command in [["gate", "--build", A], ["gate", "--build", B], ["ingest"]]:
        assert "may not change declarations" in server.run(*command, fewer, env=runner.env, expect=4).stderr
    api = runner.api(server)
    emptying = batch(api, {}, build=A, replace_declarations=True)
    assert refusal(api.write.Ingest, emptying)[0] == grpc.StatusCode.PERMISSION_DENIED
    # The same checkout is fine, with what others have sent already, and binds nothing.
    gate(server, runner, both, build=B, expect=1)
    assert [entry["token"] for entry in log_of(server, ci) if entry["added"] or entry["declarations"]] == [ci.id]


@on_sqlite
@pytest.mark.parametrize("sender, server", [("", []), ("two=", ["--keep-builds", "1"])], indirect=["server"])
def test_a_runner_cannot_make_good_anothers_refused_file(server, ci, runner, sender):
    gate(server, ci, tree("tree", settings(hosts=("one",))), expect=2)
    gate(server, ci, f"{sender}{write('run.json', '{')}", expect=3)
    gate(server, ci, write("later.json", receipt(row(host="one"), sha=B)), build=B, expect=0)
    Path("run.json").write_text(receipt(row(host="one")))
    assert "would stand in for a refused file" in gate(server, runner, "run.json", expect=4).stderr
    gate(server, runner, Path("run.json").rename("own.json"), expect=2)


@on_sqlite
def test_a_runner_can_make_good_its_own(server, ci, runner):
    gate(server, ci, tree("tree", settings(hosts=("one",))), expect=2)
    gate(server, runner, write("run.json", "{"), expect=3)
    gate(server, runner, write("other.json", receipt(row(host="one"))), expect=2)
    gate(server, runner, write("run.json", receipt(row(host="one"))), expect=0)
