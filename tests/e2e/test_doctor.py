"""`kernelgraph doctor`."""

import os
import re
from pathlib import Path

from harness import Server, next_port, run, settings
from results import write
from tokens import Token


def findings(*flags, expect, **options):
    text = run("doctor", *flags, expect=expect, **options).stdout
    return {what: (state, about) for state, what, about in
            re.findall(r"^  (ok|lacking|broken) +(\S+(?: compiler)?) +(.*(?:\n +->.*)?)", text, re.MULTILINE)}


def test_it_says_what_is_there_and_how_to_get_the_rest():
    found = findings(expect=0, env={**os.environ, "CC": "no-such-compiler"})
    assert [found[what][0] for what in ("opencl", "git", "C++ compiler")] == ["ok"] * 3
    assert found["C compiler"][0] == "lacking" and "set CC" in found["C compiler"][1]
    assert "kernelgraph init" in found["project"][1]
    assert all("->" in about for state, about in found.values() if state != "ok")


def test_it_checks_the_settings_and_the_host():
    write(Path("kernelgraph.yaml"), settings())
    assert findings(expect=0)["host"] == ("ok", "this machine stands for h")
    write(Path("kernelgraph.yaml"), "schema: kernelgraph/v1\nhosts: {big: {device: 'No such GPU'}}\n")
    assert findings(expect=0)["host"][0] == "lacking"
    write(Path("kernelgraph.yaml"), "schema: kernelgraph/v1\nhost: []\n")
    assert "kernelgraph.yaml:2" in findings(expect=4)["project"][1]


def test_it_checks_the_server_and_the_token(tmp_path):
    assert findings("--server", f"127.0.0.1:{next_port()}", expect=4)["server"][0] == "broken"
    token = Token(tmp_path / "data", "read")
    with Server(tmp_path / "data") as server:
        assert findings("--server", server.address, expect=4)["token"][0] == "broken"
        found = findings("--server", server.address, expect=0, env=token.env)
        assert (found["server"][0], found["workers"][0]) == ("ok", "lacking")
