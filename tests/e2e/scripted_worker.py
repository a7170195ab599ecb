"""The calls of a worker, for a test that takes its place."""

import queue
from contextlib import contextmanager

from harness import A, receipt

ENVIRONMENT = {"device": "card", "backend": "opencl", "driver": "1"}


@contextmanager
def attending(api, name="w", host="one", capabilities=(), **environment):
    """Yields a function that sends a heartbeat. The worker is silent in between."""
    heartbeats = queue.Queue()
    answers = api.work.Attend(iter(heartbeats.get, None))

    def beat(**fields):
        heartbeats.put(api.AttendRequest(**fields))
        next(answers)

    beat(worker={"id": name, "host": host, "machine": name,
                 "devices": [{"environment": {**ENVIRONMENT, **environment}, "capabilities": capabilities}]})
    try:
        yield beat
    finally:
        heartbeats.put(None)
        answers.cancel()


def submit(server, folder, build=A):
    return server.run("gate", folder, "--build", build, "--probe", "--wait", "0", expect=2).stdout


def lease(api, name="w"):
    return api.work.Lease(api.LeaseRequest(worker_id=name))


def completion(api, held, findings=(), **changes):
    job = held.job
    row = {"kernel": job.kernel, "host": job.host, "revision": job.revision, "environment": ENVIRONMENT,
           "case": "parity", "findings": list(findings), **changes}
    return api.CompleteRequest(lease=held.lease, receipt=receipt(row, sha=job.build).encode())
