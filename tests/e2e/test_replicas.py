"""Several servers on one PostgreSQL."""

import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import grpc
import pytest
from api import batch, connect
from harness import A, B, Server, receipt, row, run, settings, tree, wait_until
from postgres import Postgres, program, sql
from probes import jobs_of, project
from scripted_worker import attending, completion, lease, submit


@contextmanager
def two_replicas(url, *flags):
    """They start at the same moment, so on a new database both would make its tables."""
    with ExitStack() as stack:
        with ThreadPoolExecutor() as threads:
            replicas = list(threads.map(lambda _: stack.enter_context(Server(url, *flags)), range(2)))
        for replica in replicas:
            replica.api = connect(stack.enter_context(grpc.insecure_channel(replica.address)))
        yield replicas


@pytest.fixture
def replicas(request, postgres, generated):
    with two_replicas(postgres.new_database(), *getattr(request, "param", [])) as running:
        yield running


def verdict(replica, build):
    return replica.api.read.Gate(replica.api.GateRequest(scope={"build": build}), timeout=60).verdict


def test_a_gate_sees_what_another_replica_has_just_acknowledged(replicas):
    one, other = replicas
    one.run("ingest", tree("tree", settings()), expect=0)
    for number in range(1, 100):
        sha = f"{number:040x}"
        for cos, expected in [(1, one.api.VERDICT_PROVEN), (0, one.api.VERDICT_FAILED)]:
            one.api.write.Ingest(batch(one.api, {"a.json": receipt(row(cos=cos), sha=sha)}))
            assert verdict(other, sha) == expected
            one, other = other, one


@pytest.mark.parametrize("ask", [
    lambda replica: replica.run("gate", "--build", A).stdout.startswith("FAILED"),
    lambda replica: "VERDICT_FAILED" in replica.http("/api/v1/gate").text,
    lambda replica: "fail" in replica.http("/badge.svg").text,
    lambda replica: "a.json" in replica.run("export").stdout,
    lambda replica: "true" in replica.run("query", "-e", "ASK { GRAPH kg:latest { ?s ?p ?o } }").stdout,
    lambda replica: replica.api.read.ListProjects(replica.api.ListProjectsRequest()).projects[0] == "default"],
    ids=["gate", "json", "badge", "export", "query", "projects"])
def test_no_answer_depends_on_having_been_told(replicas, ask):
    """The entry is put in by hand, so nothing announces it."""
    one, other = replicas
    one.run("ingest", tree("tree", settings(), a=receipt(row(cos=0))), "--project", "elsewhere", expect=0)
    one.kill()
    other.process.send_signal(signal.SIGSTOP)
    sql(one.data, "INSERT INTO entries SELECT 2, 'default', time_us, writer, change, token FROM entries")
    other.process.send_signal(signal.SIGCONT)
    assert ask(other)


def test_writes_of_one_name_at_both_replicas_are_each_stored_once(replicas):
    def write(number):
        api = replicas[number % 2].api
        text = receipt(row(time=1 + number // 2))
        return api.write.Ingest(batch(api, {"a.json": text})).receipts[0]

    with ThreadPoolExecutor(8) as threads:
        stored = list(threads.map(write, range(80)))
    assert len({one.document for one in stored}) == 40
    assert sum(one.outcome == one.OUTCOME_ADDED for one in stored) == 40
    assert replicas[0].run("export").stdout == replicas[1].run("export").stdout


def test_a_replica_refuses_while_the_database_is_away(generated):
    with Postgres() as postgres, two_replicas(postgres.url()) as (one, other):
        one.run("gate", tree("tree", settings(), a=receipt(row())), "--build", A, expect=0)
        other.run("gate", "--build", A, expect=0)
        postgres.kill()
        for command in [["gate", "--build", A], ["status"], ["export"], ["query", "-e", "ASK {}"], ["ingest", "tree"]]:
            assert "cannot answer now" in other.run(*command, expect=4).stderr
        assert other.http("/api/v1/gate").status == 503
        assert "proven" not in other.http("/badge.svg").text
        postgres.start()
        other.run("gate", "--build", A, expect=0)


def test_a_replica_refuses_once_the_database_has_lost_what_it_saw(replicas):
    one, other = replicas
    one.run("ingest", tree("first", settings(), a=receipt(row(cos=0))), expect=0)
    one.run("retract", "--build", A, "--reason", "lost in the failover", expect=0)
    one.run("ingest", tree("second", b=receipt(row())), expect=0)
    other.run("gate", "--build", A, expect=0)
    one.kill()
    sql(one.data, "DELETE FROM entries WHERE sequence > 1; DELETE FROM records WHERE sequence > 1")
    assert "has lost entry 4" in other.run("gate", "--build", A, expect=4).stderr

    # Nor is it fooled when others take the same numbers.
    one.start()
    for name in "cde":
        one.run("ingest", tree(name, **{name: receipt(row(), sha=B)}), expect=0)
        other.run("gate", "--build", A, expect=4)
    other.restart()
    other.run("gate", "--build", A, expect=1)


def test_a_newer_format_stops_a_running_replica_and_is_left_untouched(replicas):
    one, other = replicas
    one.run("ingest", tree("tree", settings(), a=receipt(row())), expect=0)
    sql(one.data, "UPDATE kernelgraph SET format = 5; "
                  "INSERT INTO entries SELECT 2, project, time_us, writer, '', token FROM entries")
    for command in [["gate", "--build", A], ["ingest", tree("more", b=receipt(row()))]]:
        assert "has format 5" in other.run(*command, expect=4).stderr
    assert "has format 5" in run("serve", "--listen", "127.0.0.1:0", "--database", one.data, expect=4).stderr
    assert sql(one.data, "SELECT format, (SELECT count(*) FROM entries) FROM kernelgraph") == "5|2"


@pytest.mark.parametrize("url, code", [
    ("postgres://test:s3cret@127.0.0.1:{port}/absent", 4),
    ("postgres://test:s3cret%zz@127.0.0.1:{port}/absent", 3),
    ("postgres://test:x@s3cret@127.0.0.1:{port}/absent", 3),
    ("postgres://test:s3cret/x@127.0.0.1:{port}/absent", 3),
    ("mysql://test:s3cret@127.0.0.1:{port}/absent", 3)])
def test_no_error_shows_the_password(postgres, url, code):
    result = run("serve", "--listen", "127.0.0.1:0", "--database", url.format(port=postgres.port), expect=code)
    assert "s3cret" not in result.stdout + result.stderr


@pytest.mark.parametrize("replicas", [["--lease", "2s"]], indirect=True)
def test_each_call_of_a_worker_may_reach_another_replica(replicas):
    one, other = replicas
    with attending(one.api) as beat:
        assert "online" in other.run("hosts", expect=0).stdout
        submit(one, project())
        beat()
        held = lease(other.api)
        for _ in range(30):
            beat(leases=[held.lease])
            time.sleep(0.1)
        assert one.api.work.Complete(completion(one.api, held)).accepted
        assert not other.api.work.Complete(completion(other.api, held)).accepted
    other.run("gate", "--build", A, expect=0)
    wait_until(lambda: "offline" in other.run("hosts").stdout)


@pytest.mark.parametrize("replicas", [["--lease", "1s"]], indirect=True)
def test_the_leases_of_a_dead_replica_are_taken_back(replicas):
    one, other = replicas
    submit(one, project())
    with attending(one.api):
        lease(one.api)
        one.kill()
    wait_until(lambda: jobs_of(other.api)[0].state == other.api.Job.STATE_QUEUED)


def test_a_new_driver_at_one_replica_makes_evidence_stale_at_the_other(replicas):
    one, other = replicas
    folder = project()
    submit(one, folder)
    with attending(one.api):
        one.api.work.Complete(completion(one.api, lease(one.api)))
    other.run("gate", folder, "--build", B, expect=0)
    # Each stream of the worker starts while its last is still ending.
    for driver in "21" * 15:
        with attending(one.api, driver=driver):
            missing = other.api.read.ListMissingHosts(other.api.ListMissingHostsRequest(scope={"build": B}))
            assert (missing.ByteSize() > 0, verdict(other, B)) == (
                (True, other.api.VERDICT_UNPROVEN) if driver == "2" else (False, other.api.VERDICT_PROVEN))


def test_a_worker_is_not_heard_unless_all_replicas_can_learn_of_it(replicas):
    one, _ = replicas
    sql(one.data, "ALTER TABLE workers ADD CHECK (false)")
    with pytest.raises(grpc.RpcError), attending(one.api):
        pass
    assert "online" not in one.run("hosts", expect=0).stdout


def test_a_replica_that_froze_in_a_statement_is_cut_off(postgres):
    url = postgres.new_database()
    freeze = ["BEGIN", "SELECT pg_advisory_xact_lock(hashtextextended('public project default', 0))",
              "COPY blobs FROM STDIN"]
    with (Server(url + "?options=-cidle_in_transaction_session_timeout%3D2s") as server,
          subprocess.Popen([program("psql"), url, *(f"-c{step}" for step in freeze)], stdin=subprocess.PIPE)):
        wait_until(lambda: sql(url, "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'COPY%' "
                                    "AND now() - state_change > '2s'") == "1")
        server.run("ingest", tree("tree", settings()), expect=0)


@pytest.mark.parametrize("arguments", [["restore", "copy", "--data", "{}"], ["restore", "copy", "--data={}"],
                                       ["backup", "copy", "{}"], ["serve", "{}"]])
def test_a_misplaced_url_is_not_shown(arguments):
    result = run(*(word.format("postgres://test:s3cret@127.0.0.1/log") for word in arguments), expect=3)
    assert "goes after --database" in result.stderr and "s3cret" not in result.stderr


def test_equal_requests_at_both_replicas_share_jobs_and_each_job_has_one_holder(replicas):
    folder = project(kernels=[f"k{number}" for number in range(40)])
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda number: submit(replicas[number % 2], folder, f"{number + 1:040x}"), range(6)))
    assert [len(job.waiting_builds) for job in jobs_of(replicas[0].api)] == [6] * 40

    def work(number):
        api, name = replicas[number % 2].api, f"w{number}"
        with attending(api, name):
            for _ in range(10):
                assert api.work.Complete(completion(api, lease(api, name))).accepted

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
    api = replicas[1].api
    assert {(job.state, job.attempts) for job in jobs_of(api)} == {(api.Job.STATE_DONE, 1)}
