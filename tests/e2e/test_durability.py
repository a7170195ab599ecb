import hashlib
import random
import resource
import sqlite3
import subprocess
import threading

import pytest
from harness import A, Server, receipt, row, run, settings, tree, wait_until

pytestmark = pytest.mark.storage
FILES_IN_BATCH = 3
sqlite_only = pytest.mark.parametrize("data", ["sqlite"], indirect=True)


def noisy_receipt(rng, rows):
    return receipt(*(row(time=rng.uniform(0.5, 1)) for _ in range(rows)))


def test_a_killed_server_keeps_what_it_acknowledged_and_no_half_batch(server, generated):
    import grpc
    from kernelgraph.v1 import ingest_pb2 as messages, ingest_pb2_grpc, query_pb2, query_pb2_grpc

    rng = random.Random(1)
    content = [noisy_receipt(rng, 300) for _ in range(FILES_IN_BATCH)]

    def batch(number):
        yield messages.IngestRequest(options=messages.IngestOptions())
        for index, text in enumerate(content):
            sha = f"{number:040x}"
            yield messages.IngestRequest(document=messages.File(name=f"{number}/{index}.json",
                                                                content=text.replace(A, sha).encode()))
        yield messages.IngestRequest(commit=messages.IngestRequest.Commit())

    acknowledged = set()
    numbers = iter(range(1, 1_000_000))

    def write_until_killed(stub):
        for number in numbers:
            try:
                stub.Ingest(batch(number), timeout=60)
            except grpc.RpcError:
                return
            acknowledged.add(f"{number:040x}")

    for _ in range(20):
        with grpc.insecure_channel(server.address) as channel:
            stub = ingest_pb2_grpc.IngestServiceStub(channel)
            writers = [threading.Thread(target=write_until_killed, args=[stub]) for _ in range(3)]
            for writer in writers:
                writer.start()
            # On a slow machine every kill would come before the first commit.
            wait_until(lambda: acknowledged)
            writers[0].join(rng.uniform(0.01, 0.12))
            server.kill()
            for writer in writers:
                writer.join()
        server.start()
        with grpc.insecure_channel(server.address) as channel:
            builds = query_pb2_grpc.QueryServiceStub(channel).ListBuilds(
                query_pb2.ListBuildsRequest(page_size=100_000)).builds
        assert acknowledged <= {build.sha for build in builds}
        assert {(build.receipt_files, build.rows) for build in builds} == {(FILES_IN_BATCH, 900)}


def fill_then_recover(server, make_room):
    server.run("ingest", tree("first", settings(), a=receipt(row())), expect=0)
    large = tree("large", bad=receipt(row(cos=0)), bulk=noisy_receipt(random.Random(1), 80_000))
    assert "disk is full, so nothing was stored" in server.run("ingest", large, expect=4).stderr
    assert "bad.json: its upload failed" in server.run("gate", "--build", A, expect=2).stdout
    make_room()
    server.run("ingest", large, expect=0)
    server.run("gate", "--build", A, expect=1)


def test_a_full_disk_is_a_clear_error(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400k", "none", disk], check=False).returncode != 0:
        pytest.skip("mounting a small disk needs root")
    try:
        with Server(disk) as server:
            fill_then_recover(server, lambda: subprocess.run(["mount", "-o", "remount,size=20m", disk], check=True))
    finally:
        subprocess.run(["umount", disk], check=True)


@sqlite_only
def test_a_limit_on_file_size_is_a_clear_error(server):
    def limit(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit(400_000)
    fill_then_recover(server, lambda: limit(resource.RLIM_INFINITY))


def test_output_that_cannot_be_written_is_no_pass():
    folder = tree("tree", settings(), a=receipt(row()))
    for command in ["gate", "export"]:
        with open("/dev/full", "w") as full:
            assert "No space left" in run(command, folder, stdout=full, expect=4).stderr


def serve(data, expect):
    return run("serve", "--listen", "127.0.0.1:0", "--data", data, expect=expect).stderr


@sqlite_only
def test_two_servers_share_neither_folder_nor_port(server):
    assert "another server is using" in serve(server.data, expect=4)
    assert "cannot listen" in run("serve", "--listen", server.address, "--data", "other", expect=4).stderr


def stop_and_change(server, statement):
    server.run("ingest", tree("tree", settings(), a=receipt(row())), expect=0)
    server.stop()
    database = sqlite3.connect(server.data / "log.sqlite", isolation_level=None)
    database.executescript(statement)
    database.close()


@sqlite_only
def test_a_newer_log_is_refused_untouched(server):
    stop_and_change(server, "PRAGMA user_version = 5")
    before = (server.data / "log.sqlite").read_bytes()
    assert "has format 5" in serve(server.data, expect=4)
    assert (server.data / "log.sqlite").read_bytes() == before


@sqlite_only
@pytest.mark.parametrize("is_indexed", [True, False])
def test_a_damaged_project_fails_its_calls_and_no_other(server, is_indexed):
    server.run("ingest", tree("other", settings(), a=receipt(row(time=1.01))), "--project", "other", expect=0)
    digest = hashlib.sha256(receipt(row()).encode()).hexdigest()
    stop_and_change(server, f"UPDATE blobs SET zstd = substr(zstd, 1, length(zstd) - 1) WHERE digest = '{digest}'"
                    + ("" if is_indexed else "; DELETE FROM records"))
    server.start()
    assert "is damaged" in server.run("gate", "--build", A, expect=4).stderr
    server.run("gate", "--build", A, "--project", "other", "--checks", "parity", expect=0)
    assert 'kernelgraph_project_readable{project="default"} 0' in server.http("/metrics").text
    assert server.http("/readyz").status == 200


@sqlite_only
@pytest.mark.parametrize("harm", ["", "; DELETE FROM records"])
def test_a_log_that_lacks_an_entry_gives_no_verdict(server, harm):
    stop_and_change(server, "UPDATE entries SET sequence = 2" + harm)
    server.start()
    assert "the log" in server.run("gate", "--build", A, expect=4).stderr
