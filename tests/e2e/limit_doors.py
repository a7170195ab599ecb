"""The ways in which input reaches the program, each under a cap on memory. A door returns its refusal."""

import resource
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

import grpc
import pytest
from harness import BINARY, SANITIZER, receipt, row, settings, tree

# Not under a sanitizer, whose shadow memory passes any cap.
MEMORY_CAP = 1 << 30
PIECE = 1 << 20


class Stopwatch:
    """Of one refusal. A stream starts it anew with each piece, since no server can refuse what it has not got."""
    start = 0.0

    def restart(self):
        self.start = time.monotonic()

    def seconds(self):
        return time.monotonic() - self.start


STOPWATCH = Stopwatch()


def cap_memory(process):
    if not SANITIZER:
        resource.prlimit(process, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def refused_command(*arguments, expect=3):
    capped = [] if SANITIZER else ["prlimit", f"--data={MEMORY_CAP}"]
    result = subprocess.run([*capped, BINARY, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                            timeout=300, check=False)
    assert result.returncode == expect, result.stdout
    return result.stdout


def refused_call(call):
    with pytest.raises(grpc.RpcError) as caught:
        call()
    assert caught.value.code().name in {"INVALID_ARGUMENT", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED"}
    return caught.value.details()


def ingest(api, parts):
    """Sends (part, name, content) as it is, without the checks of our own client."""
    def requests():
        yield api.IngestRequest(options={})
        for part, name, content in parts:
            yield api.IngestRequest(**{part: {"name": name, "content": content[:PIECE]}})
            for start in range(PIECE, len(content), PIECE):
                yield api.IngestRequest(more=content[start:start + PIECE])
        yield api.IngestRequest(commit={})

    def timed():
        for request in requests():
            STOPWATCH.restart()
            yield request
    return refused_call(lambda: api.write.Ingest(timed()))


def raw_call(method, message):
    def door(server, _):
        with grpc.insecure_channel(server.address) as channel:
            return refused_call(lambda: list(channel.unary_stream(f"/kernelgraph.v1.{method}")(message)))
    return Input(server=door)


def small_project(kernels=1):
    names = [f"k{number}" for number in range(kernels)]
    return tree("project", settings(names), a=receipt(*map(row, names)))


@dataclass
class Input:
    """Doors that take the server and its API."""
    command: Callable | None = None
    server: Callable | None = None
    flags: list[str] = field(default_factory=list)  # of `serve`
    stored: Path | None = None  # a tree that the server has already


def write(files):
    Path("tree").mkdir()
    for name, content in files.items():
        path = Path("tree", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def documents(files, dependencies=None, command=("gate", "tree")):
    """A tree; the dependencies are those of its last file."""
    files, dependencies = ({name: text if isinstance(text, bytes) else text.encode() for name, text in group.items()}
                           for group in [files, dependencies or {}])
    write(files | dependencies)
    parts = [("document", *file) for file in files.items()] + [("dependency", *file) for file in dependencies.items()]
    return Input(lambda *_: refused_command(*command), lambda _, api: ingest(api, parts))


def evidence(name, content):
    return documents({name: content}, command=("gate", f"tree/{name}"))


def query(text, expect=3, flags=(), stored=None):
    """With flags or a tree, the command asks the server too."""
    Path("q.rq").write_text(text)
    project = stored or small_project()

    def command(server, _):
        source = ["--server", server.address] if flags or stored else [project]
        return refused_command("query", *source, "-f", "q.rq", expect=expect)
    return Input(command, lambda _, api: refused_call(lambda: list(api.sparql.Query(api.QueryRequest(query=text)))),
                 list(flags), project)


def shapes(turtle, expect=3):
    """Shapes, which are their own data."""
    text = "@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix : <urn:> . " + turtle
    Path("s.ttl").write_text(text)
    files = [{"name": "s.ttl", "content": text.encode()}]
    return Input(lambda *_: refused_command("validate", "s.ttl", "--shapes", "s.ttl", expect=expect),
                 lambda _, api: refused_call(lambda: api.read.Validate(api.ValidateRequest(shapes=files, data=files))))


def http(target, method="GET", body=None, headers=None):
    def door(server, _):
        response = server.http(target, method, body, headers)
        return f"{response.status} {response.text}"
    return Input(server=door)
