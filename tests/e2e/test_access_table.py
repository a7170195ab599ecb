"""Every RPC and route that the server says it has, tried by every kind of caller."""

import json
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import grpc
import pytest
from google.protobuf import descriptor_pb2, empty_pb2, json_format, symbol_database
from google.protobuf.unknown_fields import UnknownFieldSet
from harness import A, B, receipt, row, tree
from probes import project
from tokens import ALL_ROLES, Token

ROLES = ALL_ROLES.split(",")
READ, INGEST, PROBE, WORKER, ADMIN = {"read", "admin"}, {"ingest", "admin"}, {"probe"}, {"worker"}, {"admin"}
ANYONE = {"anyone"}
P = {"project": "p"}
GATE = {**P, "scope": {"build": A}}
HEALTH = "grpc.health.v1.Health"
REFLECTION = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"


@dataclass
class Rule:
    roles: set  # any of which is let in
    request: object = field(default_factory=dict)  # a message or a list of them; for a route, its parameters
    answer: object = "OK"  # to one who is let in
    # Where a token for one project may ask: about "own" project, "any" time, or "never".
    project_token: str = "own"


RPCS = {
    "QueryService/Gate": Rule(READ, GATE),
    "QueryService/ListMissingHosts": Rule(READ, GATE),
    "QueryService/ListCoverage": Rule(READ, GATE),
    "QueryService/TraceFaults": Rule(READ, {"gate": GATE, "kernel": "a"}),
    "QueryService/ListKernels": Rule(READ, P),
    "QueryService/ListBuilds": Rule(READ, P),
    "QueryService/GetHistory": Rule(READ, {**P, "kernel": "a"}),
    "QueryService/Export": Rule(READ, P),
    "QueryService/Validate": Rule(READ, GATE),
    "QueryService/ListProjects": Rule(READ, project_token="any"),
    "QueryService/ListLog": Rule(READ, P),
    "InspectService/GetPulse": Rule(READ, P),
    "InspectService/GetMatrix": Rule(READ, {"gate": GATE}),
    "InspectService/CompareBuilds": Rule(READ, {"gate": P, "before": B, "after": A}),
    "InspectService/DescribeKernel": Rule(READ, {**P, "kernel": "a"}),
    "InspectService/GetDocument": Rule(READ, {**P, "document": "kernelgraph.yaml"}),
    "SparqlService/Query": Rule(READ, {**P, "query": "ASK {}"}),
    "IngestService/Ingest": Rule(INGEST, [{"options": P}, {"commit": {}}]),
    "IngestService/AddRows": Rule(INGEST, {**P, "build": B, "rows": [{"kernel": "a", "host": "one", "cos": 1}]}),
    "IngestService/Prune": Rule(ADMIN, {**P, "before": "1970-01-02T00:00:00Z"}),
    "IngestService/Retract": Rule(ADMIN, {**P, "documents": ["evidence/kernels/old.json"], "reason": "a test"}),
    "JobService/Submit": Rule(PROBE, {"gate": GATE}),
    "JobService/SubmitTrial": Rule(PROBE, P, "INVALID_ARGUMENT"),
    "JobService/WatchJobs": Rule(READ | PROBE, P),
    "JobService/ListJobs": Rule(READ, P),
    "JobService/CancelJobs": Rule(PROBE | ADMIN, {**P, "build": A}),
    "JobService/ListWorkers": Rule(READ, project_token="any"),
    "WorkerService/Attend": Rule(WORKER, {"worker": {"id": "w", "host": "two", "devices": [{}]}}, project_token="any"),
    "WorkerService/Lease": Rule(WORKER, {"worker_id": "absent"}, "FAILED_PRECONDITION", "any"),
    "WorkerService/Complete": Rule(WORKER, {"lease": "over", "returned": True}, project_token="any"),
    "AccessService/CreateToken": Rule(ADMIN, {"token": {**P, "name": "new", "roles": ["ROLE_READ"]}}),
    "AccessService/ListTokens": Rule(ADMIN, project_token="any"),
    "AccessService/RevokeToken": Rule(ADMIN, {"token": "absent"}, "NOT_FOUND", "any"),
    "Health/Check": Rule(ANYONE, []),
    "Health/Watch": Rule(ANYONE, []),
    "ServerReflection/ServerReflectionInfo": Rule(ANYONE, []),
}

ROUTES = {
    **{f"/api/v1/{name}": Rule(READ, "project=p")
       for name in ["gate", "missing-hosts", "coverage", "kernels", "builds", "log", "jobs", "pulse", "matrix"]},
    **{f"/api/v1/{name}": Rule(READ, "project=p&kernel=a") for name in ["history", "kernel"]},
    **{f"/api/v1/{name}": Rule(READ, "project=p&document=kernelgraph.yaml") for name in ["document", "document/raw"]},
    **{f"/api/v1/{name}": Rule(READ, "", project_token="any") for name in ["projects", "workers", "session", "routes"]},
    "/api/v1/compare": Rule(READ, f"project=p&after={A}&before={B}"),
    "/badge.svg": Rule(READ, "project=p"),
    "/sparql": Rule(READ, "project=p&query=ASK%7B%7D"),
    "/sign-in": Rule(READ, "", 400, "any"),
    "/sign-out": Rule(READ, "", 400, "any"),
    "/metrics": Rule(READ, "", project_token="never"),
    **{path: Rule(ANYONE, "") for path in ["/healthz", "/readyz", "/", "/kernel", "/document", "/compare", "/hosts",
                                           "/coverage",
                                           "/query", "/assets"]},
}


@pytest.fixture
def callers(server):
    """By name: the secret, if any; the roles, if it is valid; and the project."""
    for_all = {role: (Token(server.data, role).secret, {role}, None) for role in ROLES}
    own = Token(server.data, ALL_ROLES, "--project", "p")
    checkout = tree(project(), old=receipt(row("a", "one"), sha=B), new=receipt(row("a", "one")))
    server.run("ingest", checkout, "--project", "p", env=own.env, expect=0)
    return {**for_all,
            "no token": (None, None, None),
            "unknown": ("kg_" + "0" * 32, None, None),
            "revoked": (Token(server.data, ALL_ROLES).revoke().secret, None, None),
            "this project's": (own.secret, set(ROLES), "p"),
            "another project's": (Token(server.data, ALL_ROLES, "--project", "q").secret, set(ROLES), "q")}


def expected(rule, roles, own_project):
    if rule.roles == ANYONE:
        return rule.answer
    if roles is None:
        return "UNAUTHENTICATED"
    fits = own_project is None or rule.project_token == "any" or (rule.project_token, own_project) == ("own", "p")
    return rule.answer if fits and roles & rule.roles else "PERMISSION_DENIED"


def values(message, *numbers):
    """The fields at a path of numbers in a serialized message. Debian has no module for reflection's messages."""
    if not numbers:
        return [message]
    fields = UnknownFieldSet(empty_pb2.Empty.FromString(message))
    return [value for one in fields if one.field_number == numbers[0] for value in values(one.data, *numbers[1:])]


def served_methods(channel):
    """By reflection: each method's path, and the name of its request."""
    def ask(request):
        return next(channel.stream_stream(REFLECTION)(iter([request])))

    # gRPC has no descriptor of its own health service.
    methods = {f"/{HEALTH}/{method}": None for method in ["Check", "Watch"]}
    for name in set(values(ask(b"\x3a\x00"), 6, 1, 1)) - {HEALTH.encode()}:
        file = descriptor_pb2.FileDescriptorProto.FromString(values(ask(b"\x22" + bytes([len(name)]) + name), 4, 1)[0])
        service = next(one for one in file.service if f"{file.package}.{one.name}" == name.decode())
        methods.update({f"/{name.decode()}/{method.name}": method.input_type[1:] for method in service.method})
    return methods


def outcome(channel, path, messages, secret):
    answers = channel.stream_stream(path)(iter(messages or [b""]), timeout=120,
                                          metadata=[("authorization", f"Bearer {secret}")] if secret else [])
    try:
        next(answers, None)
        return "OK"
    except grpc.RpcError as error:
        return error.code().name
    finally:
        answers.cancel()


def test_every_rpc(server, api, callers):
    methods = served_methods(api.channel)
    assert {path.rpartition(".")[2] for path in methods} == set(RPCS), "each RPC needs a line in the table"
    seen, wanted = {}, {}
    for path, request_type in methods.items():
        rule = RPCS[path.rpartition(".")[2]]
        messages = [json_format.ParseDict(fields, symbol_database.Default().GetSymbol(request_type)())
                    .SerializeToString() for fields in (rule.request if isinstance(rule.request, list)
                                                        else [rule.request])]
        for name, (secret, roles, own_project) in callers.items():
            seen[path, name] = outcome(api.channel, path, messages, secret)
            wanted[path, name] = expected(rule, roles, own_project)
    assert seen == wanted


def test_every_route(server, callers):
    def headers(secret):
        return {"Authorization": f"Bearer {secret}"} if secret else {}

    def line_of(path):
        return "/assets" if PurePosixPath(path).parent.name == "assets" else path

    routes = json.loads(server.http("/api/v1/routes", headers=headers(callers["read"][0])).text)["routes"]
    assert {line_of(route["path"]) for route in routes} == set(ROUTES), "each route needs a line in the table"
    statuses = {"OK": 200, "UNAUTHENTICATED": 401, "PERMISSION_DENIED": 403}
    seen, wanted = {}, {}
    for route in routes:
        path, rule = route["path"], ROUTES[line_of(route["path"])]
        for name, (secret, roles, own_project) in callers.items():
            answer = expected(rule, roles, own_project)
            responses = {method: server.http(f"{path}?{rule.request}", method, headers=headers(secret))
                         for method in ["GET", "HEAD"]}
            if route["takes_post"]:
                form = {"Content-Type": "application/x-www-form-urlencoded", **headers(secret)}
                responses["POST"] = server.http(path, "POST", rule.request, form)
            for method, response in responses.items():
                seen[method, path, name] = response.status
                wanted[method, path, name] = statuses.get(answer, answer)
    assert seen == wanted
