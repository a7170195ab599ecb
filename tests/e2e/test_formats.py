"""Logs of every released format open. A dump stands for users' data, so it is never regenerated."""

import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from harness import A, B, BINARY, C, ROOT, Server, log_flags, run, states, wait_until
from postgres import sql

DUMPS = ROOT / "tests/e2e/logs"
# They open nothing but the dumps that have tokens.
ADMIN, REVOKED = "kg_34ca4ea6db33a324d73f3999554fcaa9", "kg_fac2e71a38a01a0c297a53508a30ef85"


def folder_of(dump):
    Path("data").mkdir()
    sqlite3.connect("data/log.sqlite").executescript((DUMPS / dump).read_text()).connection.close()
    return "data"


def test_labels_bindings_and_retractions_are_read():
    with Server(folder_of("format-3-open.sql")) as server:
        project = ["--project", "receipts"]
        assert states(server.report("gate", *project, "--build", "aaaa", expect=0)) == {("m::k", "h"): "pass"}
        assert states(server.report("gate", *project, "--build", "bbbb", expect=1)) == {
            ("m::k", "h"): "pass", ("extra", "h"): "fail"}
        assert "a.json@" in server.run("why", "k", *project, "--build", "aaaa", expect=0).stdout
        assert server.report("status", "--project", "other", expect=0)["stats"]["orphan_rows"] == 1


def test_jobs_workers_result_files_and_rejected_files_are_read():
    with Server(folder_of("format-3-open.sql")) as server:
        server.run("gate", "--build", A, expect=0)
        assert {"done", "queued"} <= set(server.run("jobs", expect=0).stdout.split())
        assert "card" in server.run("hosts", expect=0).stdout
        answer = server.report("gate", "--project", "results", "--build", "bbbb", "--baseline", "aaaa", expect=1)
        assert states(answer) == {("k", "g"): "pass", ("k", "h"): "pass"}
        assert states(answer, "timing") == {("k", "g"): "fail", ("k", "h"): "pass"}
        assert ["cut.xml:1:" in blocker for blocker in answer["blockers"]] == [True]


@pytest.mark.parametrize("old_format", [1, 2])
def test_a_log_from_before_the_first_release_is_an_error_and_is_left_as_it_was(old_format):
    file = Path(folder_of("format-3-open.sql")) / "log.sqlite"
    sqlite3.connect(file).execute(f"PRAGMA user_version = {old_format}").connection.close()
    before = file.read_bytes()
    for command in [["serve", "--listen", "127.0.0.1:0", "--data", "data"], ["backup", "copy", "--data", "data"],
                    ["restore", file, "--data", "other"]]:
        assert f"has format {old_format}, which is from before the first release" in run(*command, expect=4).stderr
    assert file.read_bytes() == before


@pytest.mark.parametrize("dump", ["format-3.sql", "format-3.pgsql"])
def test_the_log_of_format_3_opens(dump, postgres, monkeypatch):
    """The dumps hold tokens, receipts, a retraction and a job."""
    data = folder_of(dump) if dump.endswith(".sql") else postgres.new_database()
    if dump.endswith(".pgsql"):
        sql(data, (DUMPS / dump).read_text())
    with Server(data) as server:
        server.run("status", expect=4)
        monkeypatch.setenv("KERNELGRAPH_TOKEN", REVOKED)
        server.run("status", expect=4)
        monkeypatch.setenv("KERNELGRAPH_TOKEN", ADMIN)
        assert [server.run("gate", "--build", build).returncode for build in [A, B, C]] == [0, 1, 2]
        assert "queued" in server.run("jobs", "--project", "probed", expect=0).stdout
        assert "ops@" in server.run("query", "-e", "SELECT ?t FROM kg:log { ?entry kg:token ?t }", expect=0).stdout


@pytest.mark.parametrize("dump", sorted(path.name for path in DUMPS.glob("*.sql")))
def test_a_log_of_any_format_moves_to_postgres_and_is_left_as_it_was(dump, postgres, monkeypatch):
    file = Path(folder_of(dump)) / "log.sqlite"
    before = file.read_bytes()
    url = postgres.new_database()
    run("restore", file, "--database", url, expect=0)
    assert file.read_bytes() == before
    if dump == "format-3.sql":
        monkeypatch.setenv("KERNELGRAPH_TOKEN", ADMIN)
    with Server(file.parent) as old, Server(url) as moved:
        for command in [["export"], ["jobs", "--all"]]:
            assert moved.run(*command, expect=0).stdout == old.run(*command, expect=0).stdout


@pytest.mark.storage
def test_a_server_that_is_killed_while_it_indexes_a_log_goes_on_at_its_next_start(server, api):
    for number in range(400):
        rows = [{"kernel": "k", "host": "h", "cos": 1 - number / 1000}] * 50
        api.write.AddRows(api.AddRowsRequest(build=f"{number // 4:040}", rows=rows))
    expected = [server.run(command, expect=0).stdout for command in ["export", "status"]]
    server.stop()

    def execute(statement):
        if isinstance(server.data, str):
            return sql(server.data, statement)
        with closing(sqlite3.connect(server.data / "log.sqlite", isolation_level=None, timeout=0.1)) as database:
            return "".join(str(found[0]) for found in database.execute(statement))

    def indexed():
        return int(execute("SELECT coalesce(max(sequence), 0) FROM records"))

    execute("DELETE FROM records")
    is_sqlite = not isinstance(server.data, str)
    if is_sqlite:
        # A process that was stopped could hold one of SQLite's locks, so there a write that never ends holds it up.
        execute("""CREATE TRIGGER stall BEFORE INSERT ON records WHEN NEW.sequence > 200 BEGIN SELECT count(*)
                   FROM (WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT n FROM endless);
                   END""")
    command = [BINARY, "serve", "--listen", "127.0.0.1:0", *log_flags(server.data)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        def has_begun():
            assert process.poll() is None
            if not is_sqlite:
                # It runs in short spells, so that it cannot finish between two looks.
                process.send_signal(signal.SIGCONT)
                time.sleep(0.002)
                process.send_signal(signal.SIGSTOP)
            with suppress(sqlite3.OperationalError):
                return indexed() > 0
        try:
            wait_until(has_begun)
        finally:
            process.kill()
    if is_sqlite:
        execute("DROP TRIGGER stall")
    assert 0 < indexed() < 400
    server.start()
    assert [server.run(command, expect=0).stdout for command in ["export", "status"]] == expected
