"""TLS on both ports, and what a user is told when the two ends disagree."""

import json
import os
import ssl
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path

import pytest
from certificates import certify, tls_files
from harness import A, BINARY, Server, receipt, row, run, settings, tree, wait_until
from probes import project, worker


@pytest.fixture
def secured(tmp_path):
    authority, flags = tls_files(tmp_path)
    with Server(tmp_path / "data", *flags) as server:
        server.authority = authority
        yield server


def https(server):
    return closing(HTTPSConnection(server.url.removeprefix("https://"), timeout=60,
                                   context=ssl.create_default_context(cafile=server.authority)))


def test_a_gate_and_a_worker_speak_tls(secured):
    with worker(secured, env={**os.environ, "KERNELGRAPH_TLS_CA": str(secured.authority)}):
        secured.run("gate", project(), "--build", A, "--probe", "--tls-ca", secured.authority, expect=0)


def test_https_carries_large_bodies_both_ways_on_one_connection(secured):
    document = receipt(*(row(f"k{index}") for index in range(20_000)))
    secured.run("ingest", tree("t", settings(), a=document), "--tls-ca", secured.authority, expect=0)
    with https(secured) as connection:
        connection.request("GET", "/api/v1/document/raw?document=evidence/kernels/a.json")
        assert connection.getresponse().read().decode() == document
        connection.request("POST", "/sparql", "ASK {}" + " " * 500_000,
                           {"Content-Type": "application/sparql-query", "Origin": secured.url})
        assert json.load(connection.getresponse())["boolean"]


@pytest.mark.parametrize("header", ["Host", "Origin"])
def test_other_sites_are_refused_over_tls_too(secured, header):
    value = {"Host": "other.example", "Origin": secured.url.replace("https:", "http:")}[header]
    with https(secured) as connection:
        connection.request("GET", "/api/v1/projects", headers={header: value})
        assert connection.getresponse().status == 403


def test_a_client_is_told_what_is_wrong(secured, tmp_path):
    assert "it expects TLS; pass --tls" in secured.run("status", expect=4).stderr
    assert "not trusted by this system" in secured.run("status", "--tls", expect=4).stderr
    stranger = certify(tmp_path, "stranger").certificate
    assert "not trusted by" in secured.run("status", "--tls-ca", stranger, expect=4).stderr
    by_other_name = secured.address.replace("127.0.0.1", "localhost")
    assert 'is not for "localhost"' in run("status", "--server", by_other_name, "--tls-ca", secured.authority,
                                           expect=4).stderr
    assert "has no certificate" in secured.run("status", "--tls-ca", "root.key", expect=3).stderr
    with closing(HTTPConnection(secured.url.removeprefix("https://"), timeout=60)) as connection:
        connection.request("GET", "/")
        assert connection.getresponse().read() == b"this port speaks TLS; use https://\n"


def test_a_worker_is_told_too(secured):
    with subprocess.Popen([BINARY, "worker", "--server", secured.address, "--backend", "opencl"], text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        complaint = next(line for line in process.stderr if "no contact" in line)
        process.kill()
    assert "it expects TLS" in complaint


def test_tls_never_falls_back_to_plain_text(server):
    assert "it does not speak TLS" in server.run("status", env={**os.environ, "KERNELGRAPH_TLS": "1"}, expect=4).stderr
    with closing(HTTPSConnection(server.http_address, timeout=60)) as connection, pytest.raises(ssl.SSLError):
        connection.request("GET", "/")


def test_a_server_does_not_start_with_the_wrong_files(tmp_path):
    tls_files(tmp_path)
    subprocess.run("openssl pkey -in server.key -aes128 -passout pass:word -out locked.key".split(), check=True)
    pem = Path("server.pem").read_text()
    Path("cut.pem").write_text(pem[:len(pem) * 3 // 4])
    for certificate, key, complaint in [("server.pem", "root.key", "root.key:1:1: is not the key of"),
                                        ("server.key", "server.key", "server.key:1:1: has no certificate"),
                                        ("server.pem", "server.pem", "server.pem:1:1: has no private key"),
                                        ("server.pem", "locked.key", "one with a passphrase"),
                                        ("cut.pem", "server.key", "certificate 2 is damaged"),
                                        ("absent.pem", "server.key", "absent.pem:1:1: cannot be read")]:
        assert complaint in run("serve", "--tls-cert", certificate, "--tls-key", key, expect=3).stderr
    assert "--tls-key" in run("serve", "--tls-cert", "server.pem", expect=3).stderr
    assert not Path("kernelgraph-data").exists()


def test_pem_files_read_as_windows_saves_them(tmp_path):
    authority, flags = tls_files(tmp_path)
    for name in ["root.pem", "server.pem", "server.key"]:
        Path(name).write_bytes(Path(name).read_text().replace("\n", " \r\n\r\n").encode("utf-16"))
    with Server(tmp_path / "data", *flags) as server:
        server.run("status", "--tls-ca", authority, expect=0)


def test_a_renewed_certificate_is_used_without_a_restart(secured, tmp_path):
    renewed = tmp_path / "renewed"
    renewed.mkdir()
    authority, _ = tls_files(renewed)
    # Half of a renewal changes nothing.
    (renewed / "server.pem").replace(tmp_path / "server.pem")
    time.sleep(1.1)
    secured.run("status", "--tls-ca", secured.authority, expect=0)
    (renewed / "server.key").replace(tmp_path / "server.key")
    wait_until(lambda: secured.run("status", "--tls-ca", authority).returncode == 0)
    secured.authority = authority
    with https(secured) as connection:
        connection.request("GET", "/healthz")
        assert connection.getresponse().status == 200
