"""Each row of docs/limits.md: input past it is refused under a cap on memory, and leaves nothing behind."""

import re
import shutil
from pathlib import Path

import grpc
import pytest
import test_traffic_limits
from api import batch, connect
from harness import ROOT, SANITIZER, Server, receipt, row
from limit_cases import CASES
from limit_doors import STOPWATCH, cap_memory

# These are passed by many clients, and not by one input.
TRAFFIC = {"Connections on each port": test_traffic_limits.test_the_grpc_port_takes_so_many_connections,
           "gRPC calls under way": test_traffic_limits.test_so_many_calls_may_be_under_way,
           "Calls a second": test_traffic_limits.test_each_token_has_a_rate_of_its_own_on_both_ports}
UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


def documented_limits():
    """The first figure of each row."""
    table = [line.split("|")[2:4] for line in (ROOT / "docs/limits.md").read_text().splitlines() if line[:1] == "|"]
    figures = [(what.strip(), re.match(r" ([\d,]+) (\w*)", limit)) for what, limit in table[2:]]
    return [(what, int(figure[1].replace(",", "")) * UNITS.get(figure[2], 1)) for what, figure in figures]


def test_each_row_has_a_case_and_each_case_a_row():
    assert sorted(what for what, _ in documented_limits()) == sorted({case.row for case in CASES} | set(TRAFFIC))


def sampled(cases):
    """The required run has the first case of each row, unless the limit is above 128 MiB."""
    limits = dict(documented_limits())
    first = {case.row: case for case in reversed(cases) if limits.get(case.row, 0) <= 128 << 20}
    return [pytest.param(case, marks=[] if case is first.get(case.row) else [pytest.mark.full]) for case in cases]


@pytest.mark.parametrize("case", sampled(CASES), ids=lambda case: f"{case.row}: {case.name}")
def test_input_past_a_limit_is_refused(case, generated, tmp_path, record_property):
    limit = dict(documented_limits())[case.row]
    if SANITIZER and limit > 128 << 20 or SANITIZER == "tsan" and limit >= 100_000:
        pytest.skip("this much input is about the cap on memory, under which no sanitizer runs")
    given = case.make(limit)
    with Server(tmp_path / "data", *given.flags) as server, grpc.insecure_channel(server.address) as channel:
        cap_memory(server.process.pid)
        if given.stored:
            server.run("ingest", given.stored, expect=0)
        api = connect(channel)
        before = api.read.ListLog(api.ListLogRequest())
        for name, door in {"command": given.command, "server": given.server}.items():
            if door:
                STOPWATCH.restart()
                refusal = door(server, api)
                # For bench/limits.py.
                record_property(name, STOPWATCH.seconds())
                assert any(part in refusal for part in case.says.format(n=limit, mib=limit >> 20).split("|")), refusal
        # An upload that fails leaves only a note of that.
        later = api.read.ListLog(api.ListLogRequest()).entries[len(before.entries):]
        assert not any(entry.added or entry.declarations for entry in later)
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("data", ["sqlite"], indirect=True)
@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_message_is_inflated_only_up_to_the_limit(server, api, compression):
    files = {"r.json": receipt(*[row()] * 1000)}
    stored = api.write.Ingest(batch(api, files), compression=compression)
    assert stored.receipts[0].rows == 1000
    with pytest.raises(grpc.RpcError) as caught:
        api.read.ListBuilds(api.ListBuildsRequest(host="h" * (200 << 20)), compression=compression)
    assert "once it is inflated" in caught.value.details()
    peak_kib = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1])
    assert peak_kib < 150_000 or SANITIZER
