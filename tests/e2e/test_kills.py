"""Two replicas under load, while they and their database are killed. KERNELGRAPH_SEED picks another run."""

import itertools
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc
from api import batch, connect
from harness import FULL, A, Server, receipt, row, settings, tree, wait_until
from postgres import Postgres
from probes import jobs_of, project, worker
from scripted_worker import attending, completion

SEED = int(os.environ.get("KERNELGRAPH_SEED", 1))
KILLS = 200 if FULL else 15
WRITERS = 8
# So that the checks at the end take as long on any machine.
BATCHES_PER_KILL = 24
# With a real one at each replica, there are 8 workers.
SCRIPTED_WORKERS = 6
RECONNECT_SOON = [(f"grpc.{name}_reconnect_backoff_ms", 100) for name in ["initial", "min", "max"]]


class Clients:
    """Each call goes to either replica. They keep what was acknowledged."""

    def __init__(self, apis):
        self.apis = apis
        self.api = apis[0]
        self.writing, self.working = threading.Event(), threading.Event()
        self.writing.set()
        self.working.set()
        self.numbers = itertools.count(1)
        self.most_stored = 0
        self.stored, self.retracted, self.submitted, self.completed, self.retries = [], [], [], [], []

    def insist(self, rng, call):
        for _ in range(10_000):
            try:
                return call(rng.choice(self.apis))
            except grpc.RpcError as error:
                assert error.code() == grpc.StatusCode.UNAVAILABLE, error
                self.retries.append(error.details())
                time.sleep(0.03)
        raise AssertionError("no replica came back")

    def gate(self, rng, sha):
        return self.insist(rng, lambda api: api.read.Gate(api.GateRequest(scope={"build": sha}), timeout=120))

    def write(self, rng):
        while self.writing.is_set():
            if len(self.stored) >= self.most_stored:
                time.sleep(0.01)
                continue
            sha = f"{next(self.numbers):040x}"
            # All writers use the first name, so its label depends on what the other replica has stored.
            documents = {"good.json": receipt(row(), sha=sha), f"{sha}.json": receipt(row(cos=0), sha=sha)}
            answer = self.insist(rng, lambda api: api.write.Ingest(batch(api, documents), timeout=120))
            self.stored += [one.document for one in answer.receipts]
            gate = self.gate(rng, sha)
            assert (gate.verdict, gate.stats.receipt_files) == (self.api.VERDICT_FAILED, 2)
            if rng.random() < 0.1:
                retraction = self.api.RetractRequest(documents=[f"{sha}.json"], reason="a test")
                self.insist(rng, lambda api: api.write.Retract(retraction, timeout=120))
                self.retracted.append(f"{sha}.json")
                assert self.gate(rng, sha).verdict == self.api.VERDICT_PROVEN
            if rng.random() < 0.2:
                request = self.api.SubmitRequest(gate={"project": "probed", "scope": {"build": A, "fresh": True}})
                self.submitted += self.insist(rng, lambda api: api.jobs.Submit(request, timeout=120)).jobs
            time.sleep(rng.uniform(0, 0.02))

    def work(self, rng, name):
        while self.working.is_set():
            with suppress(grpc.RpcError), attending(rng.choice(self.apis), name, "scripted") as beat:
                while self.working.is_set():
                    held = rng.choice(self.apis).work.Lease(self.api.LeaseRequest(worker_id=name), timeout=1)
                    time.sleep(rng.uniform(0, 0.1))
                    done = completion(self.api, held)
                    if self.insist(rng, lambda api: api.work.Complete(done, timeout=120)).accepted:
                        self.completed.append(held.job.id)
                    beat()
            time.sleep(0.03)


def kill_at_random(rng, postgres, replicas, clients, tasks):
    for _ in range(KILLS):
        # Each batch has two documents. The kill falls in the first half, with all writers at work.
        clients.most_stored = len(clients.stored) + 2 * BATCHES_PER_KILL
        moment = len(clients.stored) + rng.randrange(1, BATCHES_PER_KILL)
        wait_until(lambda: len(clients.stored) >= moment or any(task.done() for task in tasks))
        victim = rng.choice([postgres, *replicas])
        if victim is postgres:
            postgres.kill()
            postgres.start()
        else:
            victim.restart()


def log_of(api, name):
    return api.read.ListLog(api.ListLogRequest(project=name, page_size=100_000), wait_for_ready=True).entries


def test_nothing_acknowledged_is_lost_or_doubled(generated):
    rng = random.Random(SEED)
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        replicas = [stack.enter_context(Server(postgres.url(), "--lease", "2s")) for _ in range(2)]
        clients = Clients([connect(stack.enter_context(grpc.insecure_channel(replica.address, RECONNECT_SOON)))
                           for replica in replicas])
        replicas[0].run("ingest", tree("tree", settings()), expect=0)
        folder = project(hosts=["one", "scripted"], kernels="abcd")
        replicas[1].run("gate", folder, "--project", "probed", "--build", A, expect=2)
        for replica in replicas:
            stack.enter_context(worker(replica))

        def jobs():
            return clients.insist(rng, lambda api: jobs_of(api, project="probed"))

        threads = stack.enter_context(ThreadPoolExecutor(WRITERS + SCRIPTED_WORKERS))
        stack.callback(clients.writing.clear)
        stack.callback(clients.working.clear)
        writers = [threads.submit(clients.write, random.Random(rng.random())) for _ in range(WRITERS)]
        workers = [threads.submit(clients.work, random.Random(rng.random()), f"w{number}")
                   for number in range(SCRIPTED_WORKERS)]
        kill_at_random(rng, postgres, replicas, clients, writers + workers)
        clients.writing.clear()
        for task in writers:
            task.result()
        wait_until(lambda: all(job.HasField("ended") for job in jobs()))
        clients.working.clear()
        for task in workers:
            task.result()

        done = {job.id: job for job in jobs() if job.state == job.STATE_DONE}
        print(f"seed {SEED}: {len(clients.stored)} documents, {len(clients.retracted)} retractions, "
              f"{len(done)} of {len(jobs())} jobs done, {len(clients.retries)} calls made again")
        assert clients.retracted and clients.retries and {job.host for job in done.values()} == {"one", "scripted"}
        assert len(set(clients.stored)) == len(clients.stored)
        assert len(set(clients.completed)) == len(clients.completed) and set(clients.completed) <= set(done)
        assert set(clients.submitted) <= {job.id for job in jobs()}
        assert all(job.id in done or job.note.startswith("attempt 5 of 5") for job in jobs())
        for api in clients.apis:
            entries = log_of(api, "default")
            assert Counter(name for entry in entries for name in entry.added) == Counter(clients.stored)
            assert Counter(name for entry in entries for name in entry.retracted) == Counter(clients.retracted)
            assert Counter(name for entry in log_of(api, "probed") for name in entry.added) == Counter(
                f"jobs/{number}.json" for number in done)

        replicas.append(stack.enter_context(Server(postgres.url())))
        for name in ["default", "probed"]:
            assert len({replica.run("export", "--project", name, expect=0).stdout for replica in replicas}) == 1
