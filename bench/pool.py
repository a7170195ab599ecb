#!/usr/bin/env python3
"""Measure the job queue: how soon an idle worker starts a job, and how many jobs pass a second.

The peer is the disk itself, since a job needs two synced commits. The exit code is 1 if a figure
misses its target. It needs Debian's Python, with python3-grpcio, and an OpenCL or CUDA device.

The first figure is the time from a submission until a watcher hears that a real, idle worker has the job, over 21
runs. Its target is 50 ms. The second is a `gate --probe` of 4,000 jobs, with 100 simulated workers in one Python
process. Its target is 200 jobs a second, which a disk that needs over 2.5 ms for a sync would miss. In the run of
docs/performance.md, the queue reached 0.17 of the rate that the disk's bare syncs allowed.
"""

import json
import os
import queue
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import grpc
from common import BINARY, ROOT, generate_client

HOSTS = [f"host-{number}" for number in range(10)]
KERNELS = 400
WORKERS = 100
ENVIRONMENT = {"device": "simulated", "backend": "opencl"}


@contextmanager
def daemon(*arguments: str | Path) -> Iterator[str]:
    """Yields the last word of its greeting."""
    with subprocess.Popen([BINARY, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        try:
            assert child.stdout is not None
            yield child.stdout.readline().split()[-1]
        finally:
            child.terminate()


def bind(server: str, folder: Path, build: str, hosts: list[str], kernels: int) -> None:
    folder.mkdir()
    example = ROOT / "examples/probes"
    for suffix in ["c", "cl", "cu"]:
        (folder / f"leaky_relu.{suffix}").write_bytes((example / f"leaky_relu.{suffix}").read_bytes())
    manifest = (example / "leaky_relu.probe.yaml").read_text() + "entry: leaky_relu\n"
    for number in range(kernels):
        name = f"k{number}" if number > 0 else "leaky_relu"
        (folder / f"{name}.probe.yaml").write_text(manifest.replace("kernel: leaky_relu", f"kernel: {name}"))
    (folder / "kernelgraph.yaml").write_text(json.dumps({"schema": "kernelgraph/v1", "hosts": hosts}))
    subprocess.run([BINARY, "ingest", folder, "--server", server, "--build", build, "--replace-declarations"],
                   stdout=subprocess.DEVNULL, check=True)


def start_delays(server: str, scratch: Path, rounds: int) -> list[float]:
    """Seconds from the call of Submit until a watcher hears that a real worker has the job."""
    from kernelgraph.v1 import jobs_pb2, jobs_pb2_grpc
    build = "a" * 40
    bind(server, scratch / "one", build, ["real"], 1)
    jobs = jobs_pb2_grpc.JobServiceStub(grpc.insecure_channel(server))
    delays = []
    with daemon("worker", "--server", server, "--host", "real"):
        for _ in range(rounds):
            time.sleep(0.3)
            start = time.perf_counter()
            submitted = jobs.Submit(jobs_pb2.SubmitRequest(gate={"scope": {"build": build, "fresh": True}}))
            heard = [time.perf_counter() for change in jobs.WatchJobs(jobs_pb2.WatchJobsRequest(jobs=submitted.jobs))
                     if change.jobs[0].state != jobs_pb2.Job.STATE_QUEUED]
            delays.append(heard[0] - start)
    return delays


def simulate_worker(channel: Any, number: int, ready: threading.Barrier) -> None:
    """Answers each job at once, until the channel is closed."""
    from kernelgraph.v1 import worker_pb2, worker_pb2_grpc
    stub = worker_pb2_grpc.WorkerServiceStub(channel)
    name = f"worker-{number}"
    heartbeats: queue.Queue[Any] = queue.Queue()
    heartbeats.put(worker_pb2.AttendRequest(worker={
        "id": name, "machine": name, "host": HOSTS[number % len(HOSTS)], "devices": [{"environment": ENVIRONMENT}]}))
    answers = stub.Attend(iter(heartbeats.get, None))
    next(answers)
    ready.wait()
    last_heartbeat = time.monotonic()
    with suppress(grpc.RpcError, ValueError):
        while True:
            held = stub.Lease(worker_pb2.LeaseRequest(worker_id=name))
            job = held.job
            row = {"kernel": job.kernel, "host": job.host, "sha": job.build, "revision": job.revision,
                   "environment": ENVIRONMENT, "findings": []}
            receipt = json.dumps({"schema": "apr-kernel-receipt/v1", "sha": job.build, "rows": [row]})
            stub.Complete(worker_pb2.CompleteRequest(lease=held.lease, receipt=receipt.encode()))
            if time.monotonic() - last_heartbeat > 2:
                heartbeats.put(worker_pb2.AttendRequest())
                last_heartbeat = time.monotonic()
    heartbeats.put(None)


def jobs_a_second(server: str, scratch: Path) -> float:
    """Of one whole `gate --probe`, which has to end proven."""
    build = "b" * 40
    bind(server, scratch / "many", build, HOSTS, KERNELS)
    ready = threading.Barrier(WORKERS + 1)
    with grpc.insecure_channel(server) as channel:
        for number in range(WORKERS):
            threading.Thread(target=simulate_worker, args=(channel, number, ready), daemon=True).start()
        ready.wait()
        start = time.perf_counter()
        subprocess.run([BINARY, "gate", "--server", server, "--build", build, "--probe", "--wait", "5m"],
                       capture_output=True, check=True)
        return len(HOSTS) * KERNELS / (time.perf_counter() - start)


def syncs_a_second(scratch: Path) -> float:
    count = 1000
    with open(scratch / "syncs", "wb", buffering=0) as file:
        start = time.perf_counter()
        for _ in range(count):
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
        return count / (time.perf_counter() - start)


def main() -> int:
    os.environ["no_grpc_proxy"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        generate_client(folder)
        with daemon("serve", "--listen", "127.0.0.1:0", "--data", scratch / "data") as server:
            delays = start_delays(server, scratch, 21)
            rate = jobs_a_second(server, scratch)
        ceiling = syncs_a_second(scratch) / 2
    print(f"an idle worker starts a job after {statistics.median(delays) * 1000:.1f} ms, "
          f"at worst {max(delays) * 1000:.1f} ms (target 50)")
    print(f"{WORKERS} simulated workers pass {rate:.0f} jobs a second (target 200), "
          f"{rate / ceiling:.2f} of the {ceiling:.0f} that the disk's syncs allow")
    return int(max(delays) > 0.05 or rate < 200)


if __name__ == "__main__":
    sys.exit(main())
