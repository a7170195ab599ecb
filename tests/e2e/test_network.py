"""What lies between a client and a server: nginx, IPv6, and a browser's rules for other origins."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from certificates import tls_files
from harness import A, BINARY, ROOT, Daemon, Server, next_port, receipt, row, run, settings, tree, wait_until
from probes import project, worker

EDITOR = "https://editor.example"


def is_open(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(server, **changes):
    """With the recipe of deploy/. Yields the flags that reach it."""
    authority, _ = tls_files(Path.cwd())
    port = next_port()
    recipe = (ROOT / "deploy/nginx/kernelgraph.conf").read_text()
    for old, new in {"replica-1.example:7433": server.address, "replica-2.example:7433": server.address,
                     "replica-1.example:7480": server.http_address, "replica-2.example:7480": server.http_address,
                     "listen 443": f"listen 127.0.0.1:{port}", "/etc/kernelgraph": str(Path.cwd()), **changes}.items():
        assert old in recipe
        recipe = recipe.replace(old, new)
    folders = "".join(f"{kind}_temp_path {kind};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    Path("nginx.conf").write_text(f"daemon off; master_process off; pid nginx.pid; events {{}} "
                                  f"http {{ access_log off; {folders}\n{recipe} }}")
    with subprocess.Popen(["/usr/sbin/nginx", "-p", Path.cwd(), "-c", "nginx.conf", "-e", "nginx.log"]) as process:
        try:
            wait_until(lambda: is_open(port) or process.poll() is not None)
            yield ["--server", f"127.0.0.1:{port}", "--tls-ca", authority]
        finally:
            process.kill()


def large_tree():
    return tree("large", settings(), r=receipt(*[row()] * 20_000))


def test_the_nginx_recipe_carries_a_large_upload(server):
    with nginx(server) as flags:
        run("gate", large_tree(), "--build", A, "--checks", "parity", *flags, expect=0)


def test_a_proxys_limit_is_named_as_the_likely_cause(server):
    with nginx(server, **{"client_max_body_size 0": "client_max_body_size 1m"}) as flags:
        assert "client_max_body_size" in run("ingest", large_tree(), "--build", A, *flags, expect=4).stderr
    wait_until(lambda: "its upload failed" in server.run("gate", "--build", A).stdout, 30)


def test_a_wait_for_jobs_outlasts_a_proxy_that_resets_it(server):
    with nginx(server, **{"grpc_read_timeout 1h": "grpc_read_timeout 2s"}) as flags:
        command = [BINARY, "gate", project(), "--build", A, "--probe", "--wait", "3m", *flags]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as gate:
            wait_until(lambda: "timed out" in Path("nginx.log").read_text() or gate.poll() is not None)
            time.sleep(0.5)
            with worker(server):
                assert gate.wait() == 0


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_ipv6(), reason="loopback has no IPv6 here")
@pytest.mark.parametrize("with_tls", [False, True])
def test_both_ports_speak_ipv6(monkeypatch, tmp_path, with_tls):
    monkeypatch.setenv("no_grpc_proxy", "::1")
    authority, tls = tls_files(tmp_path, "IP:::1")
    flags = ["serve", "--data", "data", "--listen", "[::1]:0", "--http", "[::1]:0", *(tls if with_tls else [])]
    with Daemon(flags, "listening on [::1]:") as server:
        address, url = server.greeting.split()[-1], server.process.stdout.readline().split()[-1]
        run("gate", tree("t", settings(), r=receipt(row())), "--build", A, "--checks", "parity", "--server", address,
            *(["--tls-ca", authority] if with_tls else []), expect=0)
        assert ("expects TLS" in run("status", "--server", address).stderr) == with_tls
        page = subprocess.check_output(["curl", "-sSf", "--noproxy", "*", "--cacert", authority,
                                        f"{url}/api/v1/projects"], env={"PATH": os.environ["PATH"]}, text=True)
        assert "default" in page


def test_an_address_of_ipv6_needs_its_brackets():
    assert "[::1]:7433" in run("serve", "--listen", "::1:7433", "--insecure", expect=3).stderr


def test_only_pages_of_a_named_origin_may_query(tmp_path):
    asking = {"Origin": EDITOR, "Access-Control-Request-Method": "POST"}
    with Server(tmp_path / "closed") as server:
        assert server.http("/sparql", "OPTIONS", headers=asking).status == 403
    with Server(tmp_path / "open", "--allow-origin", "HTTPS://Editor.example:443/") as server:
        allowed = server.http("/sparql", "OPTIONS", headers=asking)
        assert allowed.status == 200 and "Authorization" in allowed.headers["Access-Control-Allow-Headers"]
        answer = server.http("/sparql?query=ASK%7B%7D", headers={"Origin": EDITOR})
        assert answer.status == 200 and answer.headers["Access-Control-Allow-Origin"] == EDITOR
        assert "Access-Control-Allow-Credentials" not in answer.headers
        for target, origin in [("/sparql?query=ASK%7B%7D", EDITOR + ".other.example"), ("/api/v1/projects", EDITOR)]:
            denied = server.http(target, headers={"Origin": origin})
            assert denied.status == 403 and "Access-Control-Allow-Origin" not in denied.headers


@pytest.mark.parametrize("origin", ["*", "null", "editor.example", EDITOR + "/page"])
def test_what_is_no_origin_is_refused(origin):
    assert "expected an origin" in run("serve", "--listen", "127.0.0.1:0", "--allow-origin", origin, expect=3).stderr
