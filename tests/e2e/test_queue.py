"""The queue's rules, with the test in the place of a worker."""

import subprocess

import grpc
import pytest
from api import refusal
from harness import A, B, BINARY, states, wait_until
from probes import jobs_of, project
from scripted_worker import attending, completion, lease, submit


@pytest.mark.parametrize("server", [["--lease", "500ms"]], indirect=True)
def test_a_result_after_its_lease_does_no_harm(server, api):
    submit(server, project())
    with attending(api) as beat:
        late = lease(api)
        wait_until(lambda: jobs_of(api)[0].state == api.Job.STATE_QUEUED)
        beat(leases=[late.lease])
        timely = completion(api, lease(api))
        assert not api.work.Complete(completion(api, late, ["mismatch"])).accepted
        assert api.work.Complete(timely).accepted
        assert not api.work.Complete(timely).accepted
    assert server.report("gate", "--build", A, expect=0)["stats"]["receipt_files"] == 1


def test_a_lease_outlives_the_server(server, api):
    submit(server, project())
    with attending(api):
        held = lease(api)
    server.restart()
    assert api.work.Complete(completion(api, held)).accepted
    server.run("gate", "--build", A, expect=0)


def test_a_worker_speaks_only_for_its_job(server, api):
    submit(server, project())
    assert refusal(api.work.Lease, api.LeaseRequest(worker_id="w"))[0] == grpc.StatusCode.FAILED_PRECONDITION
    with attending(api):
        held = lease(api)
        for change in [{"kernel": "b"}, {"host": "two"}, {"revision": ""}, {"sha": B}]:
            assert "is not of the kernel" in refusal(api.work.Complete, completion(api, held, **change))[1]
        assert api.work.Complete(completion(api, held)).accepted


def test_a_draining_worker_is_answered_without_a_job(server, api):
    with attending(api) as beat:
        waiting = api.work.Lease.future(api.LeaseRequest(worker_id="w"), timeout=15)
        beat(worker={"id": "w", "host": "one", "machine": "w", "devices": [{}], "draining": True})
        assert not waiting.result().lease
        submit(server, project())
        assert not lease(api).lease


def test_faults_of_machines_are_retried_five_times(server, api):
    submit(server, project())
    with attending(api):
        for _ in range(5):
            api.work.Complete(api.CompleteRequest(lease=lease(api).lease, fault="out of memory"))
    assert "could not run: attempt 5 of 5 failed on w:0: out of memory" in server.run("gate", "--build", A).stdout


def test_equal_requests_share_a_job_until_all_have_cancelled(server, api):
    folder = project()
    for build in [A, A, B]:
        submit(server, folder, build)
    assert [list(job.waiting_builds) for job in jobs_of(api)] == [[A, B]]
    assert server.run("jobs", "--cancel", "--build", A).stdout == "Cancelled 0 jobs.\n"
    with attending(api):
        held = lease(api)
        assert server.run("jobs", "--cancel", "--build", B).stdout == "Cancelled 1 job.\n"
        assert not api.work.Complete(completion(api, held)).accepted
        assert "job 1 was cancelled" in server.run("gate", "--build", B, expect=2).stdout

        submit(server, folder, A)
        submit(server, folder, B)
        api.work.Complete(completion(api, lease(api)))
    for build in [A, B]:
        server.run("gate", "--build", build, expect=0)
    server.run("jobs", "--cancel", 1, "--project", "other", expect=3)


def test_builds_take_turns(server, api):
    submit(server, project("large", kernels=["a", "b", "c", "d"]), A)
    submit(server, project("small", kernels=["x", "y"]), B)
    order = ""
    with attending(api):
        assert [job.note for job in jobs_of(api, B)] == ["behind 1 job", "behind 3 jobs"]
        for _ in range(6):
            held = lease(api)
            order += held.job.kernel
            api.work.Complete(completion(api, held))
    assert order == "axbycd"
    first = api.jobs.ListJobs(api.ListJobsRequest(page_size=4))
    rest = api.jobs.ListJobs(api.ListJobsRequest(page_token=first.next_page_token))
    assert [job.id for job in [*first.jobs, *rest.jobs]] == [6, 5, 4, 3, 2, 1]


def test_another_driver_makes_reused_evidence_stale(server, api):
    folder = project()
    submit(server, folder)
    with attending(api):
        api.work.Complete(completion(api, lease(api)))
    wait_until(lambda: "offline" in server.run("hosts").stdout)
    server.run("gate", folder, "--build", B, expect=0)
    with attending(api, "upgraded", driver="2"):
        assert 'driver "1" is now "2"' in submit(server, folder, B)


def test_a_capability_that_was_never_probed_permits_nothing(server, api):
    folder = project(requires=["float64"])
    assert "no worker was ever seen for one" in submit(server, folder)
    with attending(api):
        assert "is queued: `float64` is unknown on one" in server.run("gate", "--build", A, expect=2).stdout
        with pytest.raises(grpc.RpcError, match="DEADLINE_EXCEEDED"):
            api.work.Lease(api.LeaseRequest(worker_id="w"), timeout=0.3)


def test_a_measured_defect_outranks_the_devices_own_yes(server, api):
    claim = {"name": "float64", "kind": "device-optional", "available": True, "evidence": "measured"}
    defect = {"name": "float64", "kind": "toolchain-semantic", "why": "doubles are computed as floats",
              "evidence": "measured", "provenance": "card, compiler 9"}
    with attending(api, capabilities=[claim, defect]):
        text = submit(server, project(requires=["float64"]))
    assert "unavailable on one (toolchain-semantic): doubles are computed as floats" in text
    assert "card, compiler 9" in text and not jobs_of(api)


def test_a_job_waits_for_a_device_of_the_declared_class(server, api):
    folder = project(hosts={"one": {"device": "H100*"}, "two": {"backend": "cuda"}})
    with attending(api):
        assert 'its worker has "card" on opencl, which is not what' in submit(server, folder)
    assert states(server.report("status")) == {("a", "one"): "missing", ("a", "two"): "unsupported"}
    assert [job.host for job in jobs_of(api)] == ["one"]


def test_a_gate_is_judged_by_its_own_checkout(server, api):
    command = [BINARY, "gate", project("broken"), "--server", server.address, "--build", A, "--probe", "--wait", "1m"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as first, attending(api):
        held = lease(api)
        submit(server, project("sound", kernels=["b"]))
        with attending(api, "other"):
            api.work.Complete(completion(api, lease(api, "other")))
        api.work.Complete(completion(api, held, ["mismatch"]))
        assert first.wait() == 1


def test_old_evidence_does_not_stand_in_for_what_was_not_measured(server, api):
    folder = project()
    submit(server, folder)
    with attending(api):
        api.work.Complete(completion(api, lease(api)))
    assert "gave no receipt" in server.run("gate", folder, "--build", A, "--probe", "--fresh", "--wait", 0,
                                           expect=2).stdout
    assert "were never sent" in server.run("gate", "--build", B, expect=2).stdout
    server.run("gate", "--build", B, "--probe", expect=3)
    server.run("ingest", folder / "kernelgraph.yaml", "--build", B, expect=0)
    assert "sources of the baseline" in server.run("gate", "--build", A, "--baseline", B, expect=3).stderr
    server.run("ingest", folder, "--build", B, expect=0)
    server.run("gate", "--build", A, "--baseline", B, expect=0)


@pytest.mark.parametrize("server", [["--lease", "1s"]], indirect=True)
def test_a_job_is_refused_once_the_only_able_worker_is_gone(server, api):
    with attending(api, "able", capabilities=[{"name": "float64", "available": True}]):
        submit(server, project(requires=["float64"]))
    with attending(api, capabilities=[{"name": "float64", "why": "too old"}]) as beat:
        wait_until(lambda: beat() or jobs_of(api)[0].state == api.Job.STATE_REFUSED)
    assert "too old" in jobs_of(api)[0].note
