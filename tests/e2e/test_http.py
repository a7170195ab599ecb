"""The HTTP port, whatever the route."""

import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest
from harness import Daemon, run


def connect(server):
    host, port = server.http_address.split(":")
    return socket.create_connection((host, int(port)), timeout=60)


def test_one_connection_serves_many_requests_and_does_not_hold_up_a_stop(server):
    with closing(HTTPConnection(server.http_address)) as connection:
        connection.connect()
        first = connection.sock
        for _ in range(200):
            connection.request("GET", "/healthz")
            assert connection.getresponse().read() == b"ok\n"
        assert connection.sock is first
        server.stop()


def test_idle_connections_hold_up_nobody(server):
    idle = [connect(server) for _ in range(40)]
    assert server.http("/healthz").status == 200
    for connection in idle:
        connection.close()


@pytest.mark.parametrize("headers, status", [
    ({"Host": "localhost:9"}, 200), ({"Host": "[::1]"}, 200), ({"Host": "site.example"}, 403),
    ({"Host": "127.0.0.1.site.example:80"}, 403), ({"Origin": "http://site.example"}, 403), ({"Origin": "null"}, 403),
    ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
    ({"Host": "localhost:9", "Origin": "http://localhost:8"}, 403)])
def test_loopback_answers_only_its_own_pages(server, headers, status):
    assert server.http("/healthz", headers=headers).status == status


def test_what_is_not_served_is_refused_with_a_reason(server):
    missing = server.http("/%3Cb%3E")
    assert (missing.status, missing.getheader("Content-Type")) == (404, "text/plain; charset=utf-8")
    assert missing.getheader("X-Content-Type-Options") == "nosniff"
    posted = server.http("/healthz", "POST", "x" * 100_000)
    assert (posted.status, posted.getheader("Allow")) == (405, "GET, HEAD")
    assert server.http("/healthz", "HEAD").status == 200
    assert server.http("/healthz?" + "x" * 9000).status == 414
    assert server.http("/healthz", headers={f"X-{n}": "x" * 4000 for n in range(50)}).status == 400


def test_a_refused_body_is_not_taken_for_the_next_request(server):
    inner = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with connect(server) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
                           % (len(inner), inner))
        answer = connection.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 400") and answer.count(b"HTTP/1.1") == 1


def test_the_port_is_not_shared_and_stays_on_loopback(server):
    serve = ["serve", "--listen", "127.0.0.1:0", "--data", "other"]
    assert "cannot listen" in run(*serve, "--http", server.http_address, expect=4).stderr
    assert "--insecure" in run(*serve, "--http", "0.0.0.0:0", expect=3).stderr
    assert "HOST:PORT" in run(*serve, "--http", "8080", expect=3).stderr
    with Daemon(serve, "listening on ") as other:
        assert other.process.stdout.readline().startswith("dashboard on http://127.0.0.1:")
